"""Conditions × seeds: their definition, their runs, and what they show."""
