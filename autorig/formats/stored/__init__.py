"""The files of a rig folder that autorig itself reads back."""
