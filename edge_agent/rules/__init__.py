"""What counts as abnormal, and when."""
