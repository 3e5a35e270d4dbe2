"""Adds to a user's mesh the eyes and the mouth that it lacks."""
