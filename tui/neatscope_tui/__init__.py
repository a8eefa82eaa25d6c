"""All that a person touches: the command line and the explorer."""
