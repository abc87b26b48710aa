"""What a sweep keeps on disk: typed records, the tasks' folders, and checkpoints."""
