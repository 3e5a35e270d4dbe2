"""Meshes in general: their record and their geometry. Private."""
