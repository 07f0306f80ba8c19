"""What Postern's benchmark, trials and Python tests share. `scripts/python -m` runs the programs in it."""
