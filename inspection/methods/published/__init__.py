"""The five papers' networks. docs/methods/published.md credits them, and lists our choices where they are silent."""
