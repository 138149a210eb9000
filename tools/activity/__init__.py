"""Training a site's activity model."""
