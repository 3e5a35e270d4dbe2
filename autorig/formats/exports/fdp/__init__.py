"""Writes Xface models."""
