"""Cameras, and recording what they send."""
