"""Run a data set through a graph, score its rows, and compare two versions."""

from designer.batch.comparing import Pair, ResultsComparison
from designer.batch.results import Results
from designer.batch.row import Row
from designer.batch.running import run_many
from designer.batch.statistics import Change
from designer.batch.totals import Totals

__all__ = ["Change", "Pair", "Results", "ResultsComparison", "Row", "Totals", "run_many"]
