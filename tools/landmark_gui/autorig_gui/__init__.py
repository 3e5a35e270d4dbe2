"""The window of `autorig gui`. Nothing here is public."""
