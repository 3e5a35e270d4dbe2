"""Every file that users give or get. Nothing else reads or writes them. Private."""
