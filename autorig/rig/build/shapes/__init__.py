"""Blend shapes, from recipes."""
