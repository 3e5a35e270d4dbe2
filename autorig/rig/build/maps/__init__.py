"""The weight maps of the FAPs."""
