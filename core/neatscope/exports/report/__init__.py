"""A study as a page in Markdown and HTML, with CSV tables and figures."""
