"""Postern with other people's software, all on loopback. `scripts/test` runs these."""
