"""On-line methods over feature vectors: the nine that Matthews et al. compare, and `auto`."""
