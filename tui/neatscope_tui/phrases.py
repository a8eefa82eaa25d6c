"""The explorer's own words: what its terms mean, and how it writes what the command line does not show."""

from neatscope.runs.records import ChanceLevel
from neatscope.tasks.score import Score

GLOSSARY = {
    "elite": "The best network found for one cell of the map.",
    "champion": "The run's one best network, chosen on unseen episodes.",
    "leader": "The best of a generation by its own episodes, so maybe lucky.",
    "held out": "The reward on episodes that the search never saw: no luck.",
    "±": "One standard error. The true mean is likely within two.",
    "module": "A group of neurons with many links inside, and few out.",
    "Q": "Modularity: 0 for no modules, toward 1 for separate ones.",
    "live Q": "Q of only those links that lead from an input to an output.",
    "z": "Standard deviations of live Q above rewired copies; 2 counts.",
    "coverage": "The share of the map's cells that hold an elite.",
    "QD-score": "The sum of the elites' rewards: it rises with the whole map.",
    "effective": "A weight times how much its source varies: its real effect.",
    "steps": "A run's cost: moments simulated, or calls of a function.",
}

# What made a genome, where the method's own word is jargon.
ORIGINS = {
    "CMA": "tuning weights",
    "rewiring + CMA": "rewiring, then tuning",
    "blend": "blending two elites",
    "bypass": "removing a neuron",
    "connect": "adding a link",
    "split": "adding a neuron",
    "prune": "removing links",
    "prune between modules": "cutting between modules",
    "clone": "copying an elite",
    "given": "the given start",
    "random": "the random start",
}


def origin(word: str) -> str:
    return ORIGINS.get(word, word)


def number(value: float) -> str:
    """A reward or a fitness, of any size."""
    return f"{value:,.1f}" if 10 <= abs(value) < 1e9 else f"{value:.4g}"


def change(value: float) -> str:
    return f"{value:+,.1f}" if 1 <= abs(value) < 1e9 else f"{value:+.2g}"


def compact(score: Score) -> str:
    return str(score).replace(" episodes", " ep.").replace(" episode", " ep.")


def z(level: ChanceLevel | None) -> str:
    """For a column of a table."""
    return "…" if level is None else "–" if level.z is None else f"{level.z:+.1f}"


def chance(level: ChanceLevel | None, *, short: bool = False) -> str:
    from neatscope.modularity.chance import BEYOND_CHANCE

    if level is None:
        return "z …"
    if level.z is None:
        return "same Q if rewired" if short else "no z: every rewiring has this Q"
    verdict = (
        "beyond chance" if level.z >= BEYOND_CHANCE else "below chance" if level.z <= -BEYOND_CHANCE else "like chance"
    )
    return f"z {level.z:+.1f}, {verdict}" + ("" if short else f" (rewired, {level.mean:.2f})")
