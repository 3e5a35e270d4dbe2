"""Writes glTF 2.0."""
