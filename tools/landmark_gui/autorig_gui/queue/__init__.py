"""Reviewing the heads of a batch."""
