"""Rigs a model's own eyes and mouth."""
