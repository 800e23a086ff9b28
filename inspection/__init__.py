"""The vision library: pictures in, findings out. It needs neither Django nor Celery."""
