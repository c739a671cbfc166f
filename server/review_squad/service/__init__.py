"""The one door: every front end calls these operations."""
