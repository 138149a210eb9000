"""Training, export and evaluation of the enhancement network."""
