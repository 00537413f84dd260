import random
from math import inf

import pytest

from designer.batch import Change
from tests.graphs import single


def rows_of(func, inputs, score=lambda row: row.output, **options):
    return single(func).run_many(inputs, score=score, progress=False, **options)


def change_of(differences):
    return Change.of([(0, each)] for each in differences)


def test_rows_pair_by_input_in_any_order_and_those_on_one_side_are_named():
    before = rows_of({"a": 1, "b": 1, "c": 1, "d": 1, "gone": 1}.__getitem__, ["a", "b", "c", "d", "a", "gone"])
    after = rows_of({"a": 1, "b": 2, "c": 0, "new": 1}.__getitem__, ["new", "d", "c", "b", "a"])
    compared = before.compare(after)
    verdicts = [(pair.input, pair.verdict) for pair in compared.pairs]
    assert verdicts == [("a", "same"), ("b", "better"), ("c", "worse"), ("d", "worse")]
    assert [[row.index for row in side] for side in (compared.only_before, compared.only_after)] == [[4, 5], [0]]
    assert (compared.score.count, compared.failures.after) == (3, 0.25)
    assert repr(compared).splitlines()[-2:] == ["only before: 'a', 'gone'", "only after: 'new'"]


def test_repeats_pair_by_their_other_columns_and_count_as_one_input():
    cases = [{"q": 1, "weight": n} for n in range(10)]
    before = rows_of(abs, cases, lambda row: row.data["weight"], input="q")
    compared = before.compare(rows_of(abs, cases[::-1], lambda row: row.data["weight"] + 1, input="q"))
    assert (len(compared.better), compared.score.count, compared.score.is_clear) == (10, 1, False)


def test_scorers_that_disagree_are_mixed_and_the_order_of_an_inputs_keys_does_not_count():
    scorers = {"up": lambda row: row.output, "down": lambda row: -row.output}
    before, after = rows_of(len, [{"a": 1, "b": 2}], scorers), rows_of(lambda _: 3, [{"b": 2, "a": 1}], scorers)
    assert len(before.compare(after).mixed) == 1


@pytest.mark.parametrize(
    ("better", "worse", "rows", "is_clear"),
    [(5, 0, 5, False), (5, 0, 30, False), (6, 0, 30, True), (5, 0, 5000, False), (8, 2, 30, False), (1, 9, 30, True)],
)
def test_right_or_wrong_scores_are_clear_where_the_exact_sign_test_says_so(better, worse, rows, is_clear):
    change = change_of([1] * better + [-1] * worse + [0] * (rows - better - worse))
    assert change.is_clear == is_clear and change.low <= change.difference <= change.high


def test_the_interval_is_near_students_for_normal_noise_and_unbounded_for_too_few_rows():
    noise = random.Random(1)
    for count, t in [(30, 2.045), (400, 1.966)]:
        differences = [noise.gauss(1, 2) for _ in range(count)]
        change = change_of(differences)
        spread = (sum((each - change.difference) ** 2 for each in differences) / (count - 1) / count) ** 0.5
        assert (change.high - change.low) / 2 == pytest.approx(t * spread, rel=0.06)
    assert (change_of([1, 2]).high, change_of([])) == (inf, None)
