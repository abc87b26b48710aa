"""Decoders: the Head interface, two tree decoders and two sequence decoders."""
