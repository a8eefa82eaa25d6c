"""What a run is, as its file says. This never runs code that the file names, and needs no heavy library."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neatscope import trust
from neatscope.errors import NeatscopeError
from neatscope.plan import MethodInfo, Plan
from neatscope.runs import database
from neatscope.runs.folder import session_name
from neatscope.tasks.axis import Axis
from neatscope.tasks.task import Task

if TYPE_CHECKING:
    from neatscope.genomes.network import Network


class RunFile:
    """`Run` adds what it has found."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path).expanduser()
        self.name = session_name(self.path)
        database.check_format(self.path)
        with database.transaction(self.path) as connection, database.expecting_whole(self.path):
            meta = {key: json.loads(value) for key, value in connection.execute("SELECT key, value FROM meta")}
            self.id = str(meta["id"])  # Copies keep it.
            self.plan = Plan.from_data(meta, self.id)
            self.created = float(meta["created"])
            self.versions: dict[str, str] = meta["versions"]
            self.note = str(meta.get("note", ""))
            columns, rows = self.settings["grid"]
            self.grid = int(columns), int(rows)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    @property
    def address(self) -> str:
        """What `--from` takes, to start from its elites."""
        return str(self.path.absolute())

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.plan.settings

    @property
    def task(self) -> Task:
        return self.plan.task

    @property
    def method(self) -> MethodInfo:
        return self.plan.method

    @property
    def axes(self) -> tuple[Axis, Axis]:
        return self.plan.axes

    @property
    def first_generation(self) -> int:
        return self.method.first_generation

    @property
    def fingerprint(self) -> str:
        return self.plan.fingerprint

    @property
    def decisive_settings(self) -> dict[str, Any]:
        return self.plan.decisive_settings

    def untrusted(self, *, connecting: bool = True) -> list[trust.Permission]:
        """What it would import, or when it goes on connect to, that this user has not yet agreed to."""
        return trust.missing(self.plan.permissions(connecting=connecting))

    def trust(self, *, connecting: bool = True) -> None:
        """Agrees to all that `untrusted` lists, for this run and its copies, from now on."""
        for permission in self.untrusted(connecting=connecting):
            permission.grant()

    def network(self, genome: int) -> "Network":
        from neatscope.genomes.packing import unpack

        with database.history(self.path) as connection:
            row = connection.execute("SELECT network FROM genomes WHERE id = ?", (genome,)).fetchone()
        if row is None:
            raise NeatscopeError(f"{self.name} has no genome {genome}")
        return unpack(row[0])

    def starts(self) -> list["Network"]:
        """The networks that it was given to start from."""
        from neatscope.genomes.packing import unpack

        with database.transaction(self.path) as connection:
            return [unpack(packed) for (packed,) in connection.execute("SELECT network FROM starts ORDER BY place")]
