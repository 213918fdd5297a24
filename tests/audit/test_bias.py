import random

import numpy as np
import pytest

from peerbench_chain.audit import bias
from peerbench_chain.audit.bias import BiasCache, biased_columns, leans
from peerbench_chain.protocol.offences import Offence
from peerbench_chain.protocol.vocabulary import Stage
from peerbench_chain.state.history import History
from tests.support.scenarios import cheat, quickly, scenario
from tests.support.sketch import LEFT_OUT, field_marks, history_of

FOURTH = 3


def leaked(seed=0, rounds=3, authors=(0,), **keys):
    marks = field_marks(seed, rounds, **keys)
    for sets in marks:
        for author in authors:
            sets[author][:, FOURTH] = 100
    return marks


def last_set(history, author=0):
    return history.exam.rounds[len(history.exam.rounds)].sets[f"author-{author}"][0]


def verdict(history, author=0, since=1):
    return biased_columns(history, last_set(history, author), since)


def test_a_played_leaker_is_flagged_and_nobody_else():
    rivals = {"models.strong.accuracy": 0.7, "models.middling.accuracy": 0.5}
    history = History(quickly(scenario(rounds=2, items=32, cheat=cheat("leaker")).set(rivals)).events)
    flagged = {
        (history.ledger.name_of(record.author), record.models[column].name)
        for record in history.exam.sets.values()
        for column in biased_columns(history, record, 1)
    }
    assert flagged == {("cheat-1", "weak")}


def test_the_figures_are_those_worked_by_hand():
    def marks(wins):
        return np.array([[100, 0, 0]] * wins + [[0, 0, 0]] * (20 - wins))

    history = history_of([[marks(wins) for wins in (16, 0, 1, 2, 3, 4)]])
    lean = leans(history, last_set(history), 1)[0]
    # The usual gap is the second highest of five, 3 in 20. Its error counts as 2 * 20 / 5 more items.
    error = ((16 * 0.2**2 + 4 * 0.8**2 + 4) / 24 * (20 + 8)) ** 0.5 / 20
    assert lean == (0, None, 20, 0.65, 0.2, pytest.approx(0.45 / error, abs=0.01), True)


@pytest.mark.parametrize("left_out", [(), (0,), (4, 5), (0, 1, 2, 4), (0, 1, 4, 5)])
def test_leaving_rivals_out_does_not_hide_a_leak(left_out):
    marks = leaked()
    for sets in marks:
        sets[0][:, left_out] = LEFT_OUT
    assert verdict(history_of(marks)) == [FOURTH]


def test_leaving_out_other_rivals_in_each_round_does_not_hide_a_leak():
    marks = leaked(rounds=5)
    for sets, kept in zip(marks, (0, 1, 2, 4, 5), strict=True):
        sets[0][:, [column for column in range(6) if column not in (kept, FOURTH)]] = LEFT_OUT
    assert verdict(history_of(marks)) == [FOURTH]


def test_three_leakers_do_not_hide_each_other():
    history = history_of(leaked(authors=(0, 1, 2)))
    assert [verdict(history, author) for author in range(10)] == [[FOURTH]] * 3 + [[]] * 7


@pytest.mark.parametrize("authors", [6, 10])
def test_three_authors_who_run_a_model_down_frame_nobody(authors):
    marks = field_marks(0, sizes=(256,) * authors)
    for sets in marks:
        for matrix in sets[-3:]:
            matrix[:] = [100, 100, 100, 0, 100, 100]
    history = history_of(marks)
    assert [verdict(history, author) for author in range(authors - 3)] == [[]] * (authors - 3)


@pytest.mark.parametrize(
    ("models", "hostile", "providers"),
    [
        *((6, [0], None), (6, [0, 1], None), (3, [0], None), (2, [0], None), (6, [0, 1, 2, 3], "aaaabc")),
        *((3, [0, 1], None), (6, [0, 1, 2], None), (6, [0, 1, 2, 4, 5], None), (6, [1, 2, 3, 4, 5], None)),
    ],
)
def test_providers_that_answer_one_author_badly_make_no_rival_seem_favoured(models, hostile, providers):
    marks = [[matrix[:, :models] for matrix in sets] for sets in field_marks(0, sizes=(256,) * 10)]
    for sets in marks:
        sets[0][:, hostile] = 0
    assert verdict(history_of(marks, providers)) == []


@pytest.mark.parametrize("hardness", [-8, -3, 3, 8])
def test_very_hard_or_easy_sets_favour_nobody(hardness):
    assert verdict(history_of(field_marks(0, sizes=(512,) * 10, hardness=[hardness] + [0] * 9))) == []


def test_topics_do_not_become_bias_with_many_items():
    history = history_of(field_marks(0, sizes=(2048,) * 10))
    assert [verdict(history, author) for author in range(10)] == [[]] * 10


def test_a_model_that_improves_does_not_make_a_newcomer_biased():
    marks = field_marks(0, 12)
    for sets in marks[:9]:
        sets[0] = None
    for sets in marks[9:]:
        for matrix in sets:
            matrix[:, FOURTH] = 100
    assert verdict(history_of(marks)) == []


@pytest.mark.parametrize(("authors", "expected"), [(1, []), (5, []), (6, [FOURTH])])
def test_it_needs_five_other_authors(authors, expected):
    assert verdict(history_of(leaked(sizes=(32,) * authors))) == expected


def test_void_sets_of_earlier_rounds_are_no_reference_and_later_events_change_nothing():
    history = history_of(leaked(authors=range(5), sizes=(32,) * 11))
    assert verdict(history) == []
    for round in (1, 2):
        for author in range(5):
            history.exam.rounds[round].sets[f"author-{author}"][0].convictions = [Offence.LEAKED]
    assert verdict(history) == [FOURTH]
    before = leans(history, last_set(history), 1)
    last_set(history, 1).convictions = [Offence.LEAKED]
    assert leans(history, last_set(history), 1) == before


def test_only_sets_from_since_round_up_to_the_record_count():
    history = history_of(leaked() + field_marks(0, 1))
    assert [verdict(history, since=since) for since in (0, 1, 4, 5)] == [[FOURTH], [FOURTH], [], []]
    assert leans(history, history.exam.sets[1], 1)[0].items == 32


def test_a_new_address_does_not_clear_an_identitys_sets():
    marks = [[*sets, None] for sets in leaked()] + [[None, *sets[1:], sets[0]] for sets in field_marks(0, 1)]
    history = history_of(marks)
    assert verdict(history, 10) == []
    history.ledger.validators["author-10"].identity = "author-0"
    assert verdict(history, 10) == [FOURTH]


def test_subjective_unpublished_and_one_model_sets_are_not_tested():
    history = history_of(leaked(rounds=1))
    subjective, unpublished, alone = (last_set(history, author) for author in range(3))
    subjective.stream, unpublished.stage, alone.reached = subjective.stream._replace(subjective=True), Stage.AUDITED, 8
    assert [leans(history, record, 1) for record in (subjective, unpublished, alone)] == [[]] * 3


def test_a_cache_changes_no_result_in_any_order_of_calls():
    history, cache, luck = history_of(leaked(rounds=4)), BiasCache(), random.Random(0)
    late = last_set(history, 9)
    late.stage = Stage.AUDITED
    for call in range(120):
        if call == 60:
            late.stage = Stage.PUBLISHED
        record, since = history.exam.rounds[luck.randint(1, 4)].sets["author-0"][0], luck.randint(1, 2)
        assert leans(history, record, since, cache) == leans(history, record, since)


def test_with_a_cache_each_set_is_read_a_fixed_number_of_times(monkeypatch):
    reads, pair_sums = [], bias._pair_sums
    monkeypatch.setattr(bias, "_pair_sums", lambda *args: reads.append(args) or pair_sums(*args))
    history, cache = history_of(field_marks(0, 12)), BiasCache()
    for record in history.exam.sets.values():
        for _ in range(5):
            biased_columns(history, record, 1, cache)
    assert len(reads) <= 4 * len(history.exam.sets)


def test_a_model_that_is_dropped_from_a_round_is_left_out_of_it():
    history, cache = history_of(leaked()), BiasCache()
    record = last_set(history)
    history.exam.rounds[1].dropped.add((0, FOURTH))
    assert leans(history, record, 1, cache)[FOURTH].items == 64
    record.round.dropped.add((0, FOURTH))
    assert FOURTH not in [one.column for one in leans(history, record, 1, cache)]
