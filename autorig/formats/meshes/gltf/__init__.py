"""Reads glTF 2.0."""
