"""Trains and cars."""
