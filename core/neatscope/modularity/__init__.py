"""The Q-score, the modules behind it, and what Q would be by chance."""
