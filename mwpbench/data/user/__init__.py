"""User datasets: a file, a folder or a Hub id, in the standard columns or a published layout."""
