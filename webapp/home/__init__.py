"""The shift at a glance."""
