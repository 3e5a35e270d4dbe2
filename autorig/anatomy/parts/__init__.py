"""Tells a model's own parts by their shape and place."""
