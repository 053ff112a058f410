"""Adding rows to a selection."""
