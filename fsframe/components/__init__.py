"""What a component is, how it is found, and how its settings are checked and changed."""
