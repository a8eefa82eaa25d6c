"""CSV tables."""

import csv
import io
from collections.abc import Iterable, Sequence

from neatscope.runs.reader import Run
from neatscope.runs.records import Elite, Row


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would take for a formula gets a quote in front."""

    def inert(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(inert, row) for row in (header, *rows))
    return text.getvalue()


def archive_csv(elites: Iterable[Elite]) -> str:
    header = (
        "x", "y", "x_value", "y_value", "reward", "error", "episodes", "held_out", "held_out_error",
        "held_out_episodes", "q", "live_q", "hidden", "connections", "born", "genome",
    )  # fmt: skip

    def row(elite: Elite) -> tuple[object, ...]:
        scores = [(s.reward, s.error, s.episodes) if s else (None,) * 3 for s in (elite.score, elite.held_out)]
        place = (*(elite.cell or (None, None)), *(elite.position or (None, None)))
        return (
            *place,
            *scores[0],
            *scores[1],
            elite.q,
            elite.live_q,
            elite.hidden,
            elite.connections,
            elite.born,
            elite.id,
        )

    return csv_text(header, map(row, elites))


def history_csv(run: Run) -> str:
    return csv_text(Row._fields, run.all_rows())
