"""What an owner does on each screen of the review page, in a real browser."""
