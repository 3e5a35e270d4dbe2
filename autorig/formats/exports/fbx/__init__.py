"""FBX as we write it."""
