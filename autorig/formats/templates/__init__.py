"""Template folders."""
