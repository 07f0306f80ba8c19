"""The review page in a real browser: its tests, and screenshots of it."""
