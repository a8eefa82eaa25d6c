"""Networks as plain data, their files, and the bridge to neat-python."""
