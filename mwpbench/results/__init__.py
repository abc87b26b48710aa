"""Finished runs grouped into cells and boards, ranked and tested."""
