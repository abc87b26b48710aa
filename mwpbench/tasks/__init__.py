"""Planning a sweep as a graph of tasks, and doing one task."""
