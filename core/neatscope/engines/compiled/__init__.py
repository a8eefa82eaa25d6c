"""Networks and the three simulators, compiled with Numba."""
