"""Workstation programs: training, conversion, evaluation and benchmarks."""
