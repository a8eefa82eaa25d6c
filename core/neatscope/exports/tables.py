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


def archive_csv(elites: Sequence[Elite]) -> str:
    """For elites of one run. Any z that the run does not hold yet is computed."""
    from neatscope.analysis.chance_map import measure_chances

    levels = measure_chances(elites)

    def row(elite: Elite) -> dict[str, object]:
        (x, y), (x_value, y_value) = elite.cell or (None, None), elite.position or (None, None)
        unseen = elite.held_out
        return {
            "x": x,
            "y": y,
            "x_value": x_value,
            "y_value": y_value,
            "reward": elite.reward,
            "error": elite.score.error,
            "episodes": elite.score.episodes,
            "held_out": unseen and unseen.reward,
            "held_out_error": unseen and unseen.error,
            "held_out_episodes": unseen and unseen.episodes,
            "q": elite.q,
            "live_q": elite.live_q,
            "hidden": elite.hidden,
            "connections": elite.connections,
            "born": elite.born,
            "genome": elite.id,
            "live_z": levels[elite.id].z,
        }

    rows = [row(elite) for elite in elites]
    return csv_text(list(rows[0]), [list(one.values()) for one in rows])


def history_csv(run: Run) -> str:
    return csv_text(Row._fields, run.all_rows())
