"""The benchmark: `scripts/python -m postern_dev.bench`."""
