"""Pure functions on arrays of outcomes. docs/statistics.md has the formulas."""
