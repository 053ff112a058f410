"""One fit: its settings, its result, their stored forms, `warm_start` and `partial_fit`."""
