"""The review page in a real browser, for its tests, its benchmark and its screenshots."""
