"""The queue of work. PostgreSQL holds it; a broker message only wakes a worker."""
