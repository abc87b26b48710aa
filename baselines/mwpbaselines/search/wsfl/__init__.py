"""WSFL's first stage: a policy network and graph searches improve each other in turn."""
