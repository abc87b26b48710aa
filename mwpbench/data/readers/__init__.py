"""One reader a published layout: files in, problems out."""
