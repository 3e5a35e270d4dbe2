"""The keyword script of Pearce et al."""
