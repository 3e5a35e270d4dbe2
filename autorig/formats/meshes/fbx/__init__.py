"""Autodesk FBX, binary and ASCII, from version 6.1 on."""
