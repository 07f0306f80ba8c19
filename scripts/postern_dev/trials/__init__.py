"""Programs that put Postern under stress, and print what became of it."""
