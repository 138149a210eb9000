"""Tiny-YOLOv7 for people, guns and knives: data, training, conversion and evaluation."""
