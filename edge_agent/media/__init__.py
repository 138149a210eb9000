"""Decoding and encoding of pictures and video."""
