"""A study as a Markdown page, CSV tables and figures."""
