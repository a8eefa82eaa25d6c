"""Where the paper's settings for genomes differ between tasks. Every method starts from these."""

from typing import Any

# By the kind of task: keys of a neat-python configuration. genomes/neat_config.py has the rest.
GENOME_OPTIONS: dict[str, dict[str, Any]] = {
    "walker": {"enabled_mutate_rate": 0.03},
    "lander": {"max_stagnation": 15, "elitism": 2},
    "acrobot": {
        "conn_add_prob": 0.25,
        "conn_delete_prob": 0.25,
        "node_add_prob": 0.1,
        "node_delete_prob": 0.1,
        "weight_mutate_rate": 0.4,
        "bias_mutate_rate": 0.35,
    },
}
