"""Applies an artist's edits to a finished rig, which takes no fit."""
