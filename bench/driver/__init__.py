"""Races Moat against other allocators on real programs and stress loops."""
