"""Physical faults, from first sighting to verified repair."""
