"""Defects by car and by kilometre."""
