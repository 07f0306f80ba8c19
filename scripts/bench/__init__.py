"""The benchmark. Start it with run.py."""
