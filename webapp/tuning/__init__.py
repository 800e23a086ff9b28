"""Choosing thresholds."""
