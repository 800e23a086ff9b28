"""Getting files into batches."""
