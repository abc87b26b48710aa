"""Methods decide what to train on. One file a method, and none names a backbone."""
