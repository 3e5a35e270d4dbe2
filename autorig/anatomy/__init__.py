"""Finds or adds eyes and a mouth, and carries colour. Private."""
