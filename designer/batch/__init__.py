"""Run a data set through a graph, score its rows, and compare two versions. Begin with `run_many`."""

from designer.batch.adding import add_to_data_set
from designer.batch.comparing import Pair, ResultsComparison
from designer.batch.data_files import read_data_set
from designer.batch.results import Results
from designer.batch.row import Row
from designer.batch.running import run_many
from designer.batch.scoring import ScoreWarning
from designer.batch.statistics import Change
from designer.batch.totals import Totals

__all__ = [
    "Change",
    "Pair",
    "Results",
    "ResultsComparison",
    "Row",
    "ScoreWarning",
    "Totals",
    "add_to_data_set",
    "read_data_set",
    "run_many",
]
