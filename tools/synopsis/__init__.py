"""Benchmarks of synopsis scheduling and assembly."""
