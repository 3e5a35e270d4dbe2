"""Motion, sound and video files."""
