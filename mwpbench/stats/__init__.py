"""Intervals and significance tests on arrays of outcomes. docs/statistics.md has the formulas."""
