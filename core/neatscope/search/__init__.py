"""NEAT and MAP-Elites, as ask and tell."""
