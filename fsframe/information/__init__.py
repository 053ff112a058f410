"""What a criterion or a search may ask. Questions go out in batches, and each is answered once."""
