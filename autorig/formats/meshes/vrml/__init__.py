"""VRML 1.0 and 97."""
