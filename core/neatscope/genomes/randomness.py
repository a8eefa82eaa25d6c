"""Borrowing the global random generators, which neat-python and many environments draw from."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

_turn = threading.RLock()  # Runs in several threads share those generators.


@contextmanager
def seeded(*parts: object) -> Iterator[None]:
    """Seeds `random` for a block, and gives the caller's state back."""
    with _turn:
        state = random.getstate()
        random.seed(repr(parts))
        try:
            yield
        finally:
            random.setstate(state)


def seed_episode(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)


@contextmanager
def seeded_episode(seed: int) -> Iterator[None]:
    """As `seeded`, for NumPy's generator too. The block may call `seed_episode` for further episodes."""
    with seeded():
        state = np.random.get_state()
        seed_episode(seed)
        try:
            yield
        finally:
            np.random.set_state(state)
