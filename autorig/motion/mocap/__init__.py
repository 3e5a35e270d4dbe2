"""From captured markers to FAPs."""
