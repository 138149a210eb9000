"""Measuring synopses: their length, overlap and masks, and what they cost to make."""
