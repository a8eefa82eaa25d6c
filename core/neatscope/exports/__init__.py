"""Elites, tables and reports as files for other programs."""
