"""The Rig record: its weights, its poses and its checks. Private."""
