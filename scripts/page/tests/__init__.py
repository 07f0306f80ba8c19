"""What an owner does on each screen, with a real agent, in a real browser. scripts/interop/page.sh runs them."""
