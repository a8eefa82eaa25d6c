"""What a reader of someone else's format gives back."""

from dataclasses import dataclass, field
from typing import Any

from neatscope.genomes.network import Network


@dataclass(frozen=True)
class Found:
    name: str  # fit for a file, and unique among the networks of its source
    network: Network
    origin: dict[str, Any] = field(default_factory=dict)
    task_metadata: dict[str, Any] = field(default_factory=dict)  # what its controller file is to say of its task


@dataclass(frozen=True)
class Imported:
    networks: list[Found]  # the fittest first
    notices: list[str]  # what was left out or changed, in a line each
