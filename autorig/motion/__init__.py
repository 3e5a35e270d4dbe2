"""Clips, what makes them, and the engine that plays them on a rig."""
