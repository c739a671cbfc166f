"""Missions: many coding agents on one brief."""
