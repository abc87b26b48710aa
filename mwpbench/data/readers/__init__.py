"""Readers: each turns the files or rows of one published dataset into problems."""
