"""Checks in the sandbox, on real toolchains."""
