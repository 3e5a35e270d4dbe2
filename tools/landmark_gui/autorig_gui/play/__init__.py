"""Posing a rig with sliders, and playing clips on it."""
