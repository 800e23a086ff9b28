"""Batches and the pictures and videos in them."""
