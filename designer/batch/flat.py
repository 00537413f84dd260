"""Rows as flat records, for a DataFrame or a file."""

from collections.abc import Sequence

from designer.batch.row import ONLY_SCORE, Row
from designer.errors import describe
from designer.keys import without_secrets


def flat_rows(rows: Sequence[Row], score_names: Sequence[str]) -> list[dict[str, object]]:
    """All have the same keys. A column of the data set that has the name of one of ours gets "data." before it."""
    columns = dict.fromkeys(column for row in rows for column in row.data)
    has_judge = any(row.judging.calls for row in rows)
    has_score_errors = any(row.score_errors for row in rows)
    records = []
    for row in rows:
        own: dict[str, object] = {} if columns else {"input": row.input}
        own |= {"output": row.output, "status": row.status}
        own |= {_score_column(name): row.scores.get(name) for name in score_names}
        own |= {"cost": row.cost} | ({"judge_cost": row.judge_cost} if has_judge else {})
        own |= {"tokens": row.tokens, "seconds": row.seconds, "path": row.path}
        own["error"] = row.error and without_secrets(str(row.error))
        if has_score_errors:
            faults = (f"{name}: {without_secrets(describe(each))}" for name, each in row.score_errors.items())
            own["score_error"] = "; ".join(faults) or None
        theirs = {}
        for column in columns:
            name = column
            while name in own or (name != column and name in columns):
                name = f"data.{name}"
            theirs[name] = row.data.get(column)
        records.append(theirs | own)
    return records


def _score_column(name: str) -> str:
    return name if name == ONLY_SCORE else f"score.{name}"
