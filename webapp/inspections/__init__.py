"""What the models saw."""
