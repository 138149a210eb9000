"""Choosing, as frames arrive, the few that stand for a stream."""
