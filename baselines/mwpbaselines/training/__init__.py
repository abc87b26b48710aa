"""The training loop, the interface of the methods that feed it, and a backbone's teacher."""
