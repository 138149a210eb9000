"""Training, converting and evaluating the panorama's generator."""
