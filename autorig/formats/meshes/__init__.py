"""Mesh files and their images."""
