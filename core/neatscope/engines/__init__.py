"""Networks and seeds in, episodes out: in Python, which is the reference, or on the compiled simulators."""
