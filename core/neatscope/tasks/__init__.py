"""Tasks: what a network senses and does, and how it is scored. Each kind is a class in a module of its own."""
