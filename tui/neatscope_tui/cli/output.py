"""What commands print."""

import json
import math
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from neatscope.reading import printable

_json_descriptor = 1  # the real standard output


def reserve_stdout_if(as_json: bool) -> bool:
    """From here on, whatever else is printed, by a user's code for one, goes to standard error."""
    global _json_descriptor
    if as_json:
        _json_descriptor = os.dup(1)
        os.dup2(2, 1)
    return as_json


def print_json(data: Any) -> None:
    def finite(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: finite(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [finite(item) for item in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    with open(_json_descriptor, "w", closefd=False) as stream:
        print(json.dumps(finite(data)), file=stream)


def print_table(rows: Sequence[Sequence[object]]) -> None:
    cells = [[printable(str(value)) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(value.ljust(width) for value, width in zip(row, widths, strict=True)).rstrip())


def print_text(text: object) -> None:
    """For a path or a name, which may hold anything."""
    print(printable(str(text)))


def print_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        print(f"neatscope: {printable(notice)}", file=sys.stderr)
