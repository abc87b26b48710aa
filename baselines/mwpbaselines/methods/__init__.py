"""Methods decide what a backbone trains on. None of them names a backbone."""
