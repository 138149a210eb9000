"""Speed, memory and endurance. docs/benchmarks.md holds the figures."""
