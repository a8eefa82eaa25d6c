"""The tables of a run file. docs/formats.md describes them."""

APPLICATION_ID = int.from_bytes(b"neat")
FORMAT_VERSION = 2

# Each table's definition, after its name.
TABLES = {
    "meta": "(key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "genomes": """(
        id INTEGER PRIMARY KEY, parent INTEGER, born INTEGER NOT NULL, origin TEXT NOT NULL,
        q REAL, live_q REAL, hidden INTEGER NOT NULL, connections INTEGER NOT NULL, network BLOB NOT NULL
    )""",
    "generations": """(
        generation INTEGER PRIMARY KEY, seconds REAL NOT NULL, evaluations INTEGER NOT NULL, steps INTEGER NOT NULL,
        genome INTEGER NOT NULL, reward REAL NOT NULL, deviation REAL, episodes INTEGER NOT NULL, fitness REAL NOT NULL,
        mean_reward REAL NOT NULL, reward_deviation REAL NOT NULL, species INTEGER, coverage REAL NOT NULL,
        qd_score REAL
    )""",
    "cells": "(x INTEGER, y INTEGER, PRIMARY KEY (x, y)) WITHOUT ROWID",
    "changes": """(
        x INTEGER, y INTEGER, generation INTEGER,
        genome INTEGER, reward REAL, deviation REAL, episodes INTEGER, x_value REAL, y_value REAL,
        PRIMARY KEY (x, y, generation)
    ) WITHOUT ROWID""",
    "scores": """(
        genome INTEGER, purpose TEXT, engine TEXT NOT NULL, first_seed INTEGER NOT NULL,
        reward REAL NOT NULL, deviation REAL, episodes INTEGER NOT NULL, x_value REAL, y_value REAL,
        PRIMARY KEY (genome, purpose)
    ) WITHOUT ROWID""",
    "reviews": """(
        number INTEGER PRIMARY KEY, kind TEXT NOT NULL, generation INTEGER NOT NULL, steps INTEGER NOT NULL,
        genome INTEGER NOT NULL, reward REAL NOT NULL, deviation REAL, episodes INTEGER NOT NULL,
        x_value REAL NOT NULL, y_value REAL NOT NULL, choice_reward REAL, choice_episodes INTEGER NOT NULL
    )""",
    "chance": "(genome INTEGER PRIMARY KEY, mean REAL NOT NULL, deviation REAL NOT NULL, z REAL)",
    "starts": "(place INTEGER PRIMARY KEY, network BLOB NOT NULL)",
    "state": "(tree TEXT NOT NULL, arrays BLOB NOT NULL)",
}
INDEXES = ("CREATE INDEX passing_genomes ON genomes (id) WHERE q IS NULL",)


def marks(count: int) -> str:
    return ", ".join("?" * count)
