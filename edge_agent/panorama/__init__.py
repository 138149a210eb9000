"""Joining cameras into one picture: geometry once, and a network on the seam."""
