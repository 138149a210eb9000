"""Real servers on loopback, and scripted scenes, for tests and benchmarks."""
