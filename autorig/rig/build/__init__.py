"""Builds rigs. Nothing that only poses or plays a rig imports from here."""
