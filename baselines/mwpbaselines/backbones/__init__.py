"""Backbones score and decode. Each is an encoder and one or more heads, built from shared parts."""
