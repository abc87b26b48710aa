"""Runs as reports see them, from their folders or from compact records."""
