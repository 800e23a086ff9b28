"""Releasing or holding a batch."""
