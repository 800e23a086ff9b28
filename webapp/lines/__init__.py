"""Lines, tracks, sections and chainage."""
