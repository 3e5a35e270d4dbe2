"""Whether a rig can be trusted, and why not."""
