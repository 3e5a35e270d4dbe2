"""Directs faces live, after Sannier et al., "VHD: a system for directing real-time virtual actors"."""
