"""Pictures, drawn without a GPU or a display. Private."""
