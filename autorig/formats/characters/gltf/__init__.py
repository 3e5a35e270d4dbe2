"""Adds the face to a character's own glTF document. Its JSON is changed in place, and its buffer only grows."""
