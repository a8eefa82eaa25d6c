"""Tasks, the names of their inputs and outputs, and the descriptors that place a network on a map."""
