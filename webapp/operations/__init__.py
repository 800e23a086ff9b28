"""Health, metrics, the queue page and retention."""
