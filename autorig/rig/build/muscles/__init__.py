"""Lays the table's muscles on a head."""
