"""Networks from other programs, as controller files."""
