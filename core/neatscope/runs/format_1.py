"""Runs and studies of format 1, which 0.1 and 0.2 wrote, as format 2.

Reading lays the converted tables over the file's own, in memory. The first write puts them into the file, in the
same transaction as that write. All values here are written out, since today's defaults may move on.
"""

import hashlib
import json
import math
import sqlite3
from collections.abc import Mapping
from typing import Any

from neatscope.runs.schema import FORMAT_VERSION, TABLES, marks

_NEW_TABLES = ("reviews", "chance", "starts")
_LEAST_VERIFIED_EPISODES = 20  # with fewer, the run's own champion has the better evidence

_NEW_SETTINGS: dict[str, Any] = {
    "inputs": None, "outputs": None, "reuse_env": False, "start_from": [], "x_range": None, "y_range": None,
    "code_folder": None,
}  # fmt: skip
_OF_NEAT = {"first_generation": 1, "measures": ["reward", "q", "live_q", "species"], "keeps_map": False}
_OF_MAPS = {"first_generation": 0, "measures": ["reward", "coverage", "qd_score"], "keeps_map": True}
_METHODS: dict[str, dict[str, Any]] = {
    "neat": {"label": "NEAT", **_OF_NEAT},
    "paper": {"label": "MAP-Elites (paper)", **_OF_MAPS},
    "tuned": {"label": "MAP-Elites (tuned)", **_OF_MAPS},
}
_OPTIONS: dict[str, dict[str, float]] = {
    "neat": {},
    "paper": {"children": 12, "crossover_rate": 0.3, "mutation_rate": 0.75},
    "tuned": {
        "emitters": 8, "climbers": 2, "most_tuned": 200, "least_progress": 0.005, "progress_smoothing": 0.15,
        "first_scale": 0.1, "first_sigma": 0.2, "first_samples": 24, "first_patience": 100, "cull_every": 35,
        "climbing_sigma": 0.1, "climbing_samples": 32, "climbing_patience": 150, "repeat_every": 120, "most_repeats": 4,
        "steering_sigma": 0.08, "steering_samples": 20, "steering_patience": 10, "steering_cost": 1.0,
        "goals_considered": 12, "expected_loss": 0.5, "rewiring_tries": 24, "rewiring_size": 6,
        "edits": 24, "edit_size": 40, "blends": 12,
        "entrants": 10, "first_round": 4, "longest_round": 32, "proven": 16, "longest_race": 256, "reevaluations": 6,
        "reevaluation_round": 8, "leaders": 3, "leader_urgency": 4.0, "caution": 1.5, "prior_deviation": 0.2,
        "prior_episodes": 2,
    },
}  # fmt: skip
_PARAMETERS: dict[str, dict[str, Any]] = {
    "walker": {"hardcore": False},
    "lander": {"continuous": True, "gravity": -10.0, "enable_wind": False, "wind_power": 15.0, "turbulence_power": 1.5},
    "acrobot": {},
}


def derived_id(lasting: object) -> str:
    """Format 1 had no ids. This one is the same for every copy of a file."""
    return hashlib.sha256(json.dumps(lasting).encode()).hexdigest()[:32]


def convert_plan(old: Mapping[str, Any]) -> dict[str, Any]:
    """From a run's meta table, or a study's condition."""
    settings = old["settings"]
    method = "neat" if settings["method"] == "neat" else settings["search"]
    axes = [axis["name"] for axis in old["axes"]] if "axes" in old else settings["axes"]
    of_method = {"options": _OPTIONS[method], "search": None if method == "neat" else method}
    return {
        "settings": _NEW_SETTINGS | settings | of_method,
        "task": _convert_task(old["task"]),
        "method": {"name": method, **_METHODS[method]},
        "axes": [_convert_axis(axis) for axis in axes],
        "neat": old["neat"],
        "code_digests": {},
        "starts_digest": "",
        "notices": [],
    }


def _convert_axis(name: str) -> dict[str, Any]:
    labels = {
        "modularity": "Q", "live-modularity": "live Q", "optimised-modularity": "optimised Q",
        "weighted-modularity": "weighted Q", "neurons": "hidden neurons", "torque": "torque deviation",
        "torque-share": "torque share deviation", "contact": "foot contact", "velocity": "x velocity",
        "throttle": "main throttle share",
    }  # fmt: skip
    top = 30 if name == "neurons" else 1.0
    label = labels.get(name, name.rpartition(":")[2])
    return {"name": name, "label": label, "low": 0.0, "high": top, "log": False, "unit": top}


def _convert_task(old: Mapping[str, Any]) -> dict[str, Any]:
    actions: dict[str, Any] = {"kind": "plain"}
    if old["choices"]:
        actions = {"kind": "choice", "groups": [old["choices"]]}
    elif ranges := old["action_ranges"]:
        actions = {
            "kind": "box",
            "bounds": [ends or [None, None] for ends in ranges],
            "shape": [len(ranges)],
            "dtype": "",
        }
    unchanged = ("name", "env_id", "env_args", "inputs", "outputs", "max_steps", "recurrent", "solved", "reward_bounds")
    return {key: old[key] for key in unchanged} | {
        "kind": old["family"] or "environment",
        "parameters": _PARAMETERS[old["family"]] if old["compiled"] else None,
        "noisy": True,
        "reward_name": "reward",
        "default_axis": old["behaviour"],
        "observations": [[[], []]],
        "actions": actions,
        "reuse_env": False,
    }


def overlay(connection: sqlite3.Connection) -> None:
    """SQLite looks at temporary tables first, so queries then see format 2."""
    old = _read_meta(connection)
    for table in ("meta", *_NEW_TABLES):
        connection.execute(f"CREATE TEMP TABLE {table} {TABLES[table]}")
    _fill(connection, old)


def migrate(connection: sqlite3.Connection) -> None:
    old = _read_meta(connection)
    connection.execute("PRAGMA secure_delete = ON")  # The old state holds bytes that were never meant to be saved.
    for table in _NEW_TABLES:
        connection.execute(f"CREATE TABLE {table} {TABLES[table]}")
    connection.execute("DELETE FROM meta")
    _fill(connection, old)
    if state := connection.execute("SELECT tree, arrays FROM state").fetchone():
        connection.execute("UPDATE state SET tree = ?, arrays = ?", _convert_state(*state))
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _read_meta(connection: sqlite3.Connection) -> dict[str, Any]:
    return {key: json.loads(value) for key, value in connection.execute("SELECT key, value FROM main.meta")}


def _fill(connection: sqlite3.Connection, old: Mapping[str, Any]) -> None:
    meta = convert_plan(old) | {
        key: old[key] for key in ("versions", "created", "progress", "verification") if key in old
    }
    meta["id"] = derived_id([old["created"], old["settings"]["seed"]])
    connection.executemany("INSERT INTO meta VALUES (?, ?)", [(key, json.dumps(value)) for key, value in meta.items()])
    connection.executemany(f"INSERT INTO reviews VALUES (NULL, {marks(11)})", _reviews(connection, old))


def _reviews(connection: sqlite3.Connection, old: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    """Format 1 had two champions: the run's own, and the one that `verify` chose from that one and the best cells."""
    last = connection.execute("SELECT generation, steps FROM generations ORDER BY generation DESC LIMIT 1").fetchone()
    if not (last and old.get("champion")):
        return []
    scored = connection.execute(
        "SELECT 1 FROM scores WHERE genome = ? AND purpose = 'held-out'", (old["champion"][0],)
    ).fetchone()
    own = ("closing" if scored else "provisional", *last, *old["champion"], None, 0)
    verified = old.get("verification")
    if not verified or verified["champion"]["episodes"] < _LEAST_VERIFIED_EPISODES:
        return [own]
    genome, generation = verified["champion"]["genome"], verified["generation"]
    standing = old["champion"][1:] if genome == old["champion"][0] else connection.execute(
        "SELECT reward, deviation, episodes, x_value, y_value FROM changes "
        "WHERE x = ? AND y = ? AND genome = ? ORDER BY generation DESC",
        (*verified["champion"]["cell"], genome),
    ).fetchone()  # fmt: skip
    if standing is None:
        return [own]
    (steps,) = connection.execute("SELECT steps FROM generations WHERE generation = ?", (generation,)).fetchone()
    chosen = ("verify", generation, steps, genome, *standing, None, verified["champion"]["episodes"])
    return [own, chosen] if generation == last[0] else [chosen, own]


def _convert_state(tree: str, arrays: bytes) -> tuple[str, bytes]:
    """Gives each list's items their names, and keeps only the arrays that are still pointed to."""
    state, kept = _name_state(json.loads(tree)), bytearray()

    def convert(value: Any) -> Any:
        if isinstance(value, list):
            return [convert(item) for item in value]
        if not isinstance(value, dict):
            return value
        if "$array" in value:
            kind, start, shape = value["$array"]
            kept.extend(arrays[start : start + 8 * math.prod(shape)])
            return {"$array": {"type": kind, "start": len(kept) - 8 * math.prod(shape), "shape": shape}}
        if "$candidate" in value:
            individual, sums, position, fitness = convert(value["$candidate"])
            names = ("episodes", "return_sum", "square_sum", "step_sum", "observation_sum", "effort_sum")
            named = {"individual": individual, "position": position, "fitness": fitness}
            return {"$candidate": named | dict(zip(names, sums, strict=True))}
        return {key: convert(item) for key, item in value.items()}

    return json.dumps(convert(state)), bytes(kept)


def _name_state(old: dict[str, Any]) -> dict[str, Any]:
    no_misses = {"count": 0, "lowest": None, "highest": None}
    state = dict(zip(("generation", "evaluations", "steps"), old["counts"], strict=True))
    state |= {"archive": old["archive"], "axis_misses": {"placed": 0, "axes": [no_misses, no_misses]}}
    if "species" in old:
        state |= dict(zip(("next_key", "next_species", "seeds_used"), old["counters"], strict=True))
        state |= {key: old[key] for key in ("population", "kept", "leader")}
        names = ("key", "representative", "created", "last_improved", "best_fitness")
        state["species"] = [dict(zip(names, [*one[:-1], max(one[-1])], strict=True)) for one in old["species"]]
    if "emitters" in old:
        state |= dict(zip(("next_key", "seeds_used"), old["counters"], strict=True))
        state |= dict(zip(("reward_range", "entrants", "contenders"), old["race"], strict=True))
        state["attempts"] = [{"cell": [x, y], "count": count} for x, y, count in old["attempts"]]
        cma_names = {
            "mean": "_mean", "sigma": "_sigma", "samples": "_popsize", "generation": "_g", "covariance": "_C",
            "covariance_path": "_pc", "sigma_path": "_p_sigma", "eigenvectors": "_B", "deviations": "_D",
        }  # fmt: skip
        state["emitters"] = [
            emitter | {"cma": {name: emitter["cma"][private] for name, private in cma_names.items()}}
            for emitter in old["emitters"]
        ]
    return state
