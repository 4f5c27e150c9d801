"""A forecaster goes on answering while the project's labels change shape."""

import numpy as np

from annotations.segments import SECOND
from annotations.taxonomy.editing import add_label, rename
from annotations.taxonomy.lookup import Taxonomy
from indexer.forecasting.outlook import forecast_at
from indexer.forecasting.whole_case import whole_case
from tests.factories import edit, make_case, make_member
from tests.inference.forecast.toys import NAMES

CHANGES = [
    (add_label, "Closure.Suturing.Knot"),
    (rename, NAMES[3], "Closure.Suturing.Bleeding"),
    (rename, NAMES[0], "Entry.Scope"),
    (rename, NAMES[1], "Waiting"),
    (rename, "Entry.Scope", "Start"),
    *((rename, name, f"Step {number}") for number, name in enumerate([NAMES[2], NAMES[4], NAMES[5]])),
    (rename, "Closure.Suturing.Bleeding", "Bleeding"),
    (rename, "Closure.Suturing.Knot", "Knot"),
    (add_label, "Knot.Tying.Tightening"),
]


def test_every_level_is_answered_as_labels_are_added_moved_and_flattened(trained):
    case, lengths = make_case(trained, "new"), [(0, 20), (20, 40), (45, 60), (60, 80), (80, 100), (100, 115)]
    edit(case, make_member(trained), [(*each, name) for each, name in zip(lengths, NAMES, strict=True)])
    case.refresh_from_db()
    for change, *arguments in CHANGES:
        change(trained, *arguments)
        depth, whole = len(Taxonomy(trained).levels), whole_case(case)
        assert {len(rows) for rows in whole.answers if rows} == {1 + depth}
        assert np.flatnonzero([rows is None for rows in whole.answers]).tolist() == [*range(40, 45), *range(115, 120)]
        for second in (10, 70):
            outlook = forecast_at(case, second * SECOND)
            assert outlook.levels[-1].now.path == outlook.state.path
            for level in outlook.levels:
                assert level.next
                assert level.now.path not in [step.path for step in level.next]
                assert sum(step.probability for step in level.next) + level.ends <= 1.001
                assert level.change_s.median <= outlook.remaining_s.median
