"""A rig's muscles: their table, their record and their pull."""
