"""Everything of the main window that needs Qt."""
