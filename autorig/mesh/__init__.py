"""The Mesh record, and geometry that knows nothing of faces. Private."""
