"""Readers for the label formats that depots have."""
