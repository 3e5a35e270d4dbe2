"""Writes USDZ. Needs the `usd` extra."""
