"""The one place that loads models and counts their work."""
