"""Networks and seeds in, episodes out: Gymnasium, which is the reference, or the compiled simulators."""
