"""Speed-ups for the CPU. Each function or module chooses the fastest path for its tensors."""
