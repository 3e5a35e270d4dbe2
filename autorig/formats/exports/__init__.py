"""A rig in other programs' formats."""
