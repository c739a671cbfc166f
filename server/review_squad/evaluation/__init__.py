"""Measures the squad on changes with a known fault."""
