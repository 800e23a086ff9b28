"""Alarms and the verdicts on them."""
