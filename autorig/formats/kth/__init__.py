"""The KTH system's model and scene files."""
