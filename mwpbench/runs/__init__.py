"""One run: its identity, its folder, and executing it."""
