"""Routes, the one agent loop and the budget."""
