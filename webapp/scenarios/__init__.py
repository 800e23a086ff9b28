"""Scenarios with their cameras, models and thresholds."""
