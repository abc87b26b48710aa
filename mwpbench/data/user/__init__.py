"""A user's dataset: a file, a folder or a Hub id, in our columns or in a published layout."""
