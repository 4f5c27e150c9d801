from typing import Any

from django.http import HttpResponse

from annotations.pages.base import SignedInRequest, project_page, visible_project
from annotations.taxonomy.paths import LEVEL_NAMES
from indexer.forecasting import generators
from indexer.forecasting.answer_scores import answer_rows
from indexer.forecasting.causal_scores import causal_tables
from indexer.jobs.shown import with_stand_ins
from indexer.models import Job

Scores = dict[str, Any]


def forecasts(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk)
    ranked, generator = list(project.forecasters.ranked()), generators.in_use(project)
    asked = (each for each in ranked if str(each.number) == request.GET.get("forecaster"))
    shown = next(asked, ranked[0] if ranked else None)
    if generator:
        generator.scores = with_stand_ins(generator.scores, project)
    drawn = (generator.scores if generator else {}).get("horizons", {})
    context = {
        "forecasters": ranked,
        "shown": shown,
        "answer_rows": answer_rows(shown.scores) if shown else [],
        "causal_tables": causal_tables(shown.scores if shown else None),
        "forecaster_scores": [
            (horizon, _paper_rows({"Forecaster": row, **_baselines(row)}))
            for horizon, row in (shown.scores if shown else {}).get("horizons", {}).items()
        ],
        "generator": generator,
        "withdrawn": not generator and project.preview_generators.exists(),
        "generator_scores": [
            (horizon, _paper_rows({"DM": row["dm"], "DM with VG": row["dm_with_vg"], **_baselines(row["dm"])}))
            for horizon, row in drawn.items()
        ],
        "picture_scores": generators.picture_scores(generator.scores if generator else {}),
    }
    return project_page(request, project, "forecasting/page.html", **context)


def evaluation_context(request: SignedInRequest, job: Job) -> dict[str, Any]:
    result = job.result or {}
    return {"causal_tables": causal_tables(result), "frame_tables": causal_tables(result.get("with_frames"))}


def _baselines(row: Scores) -> dict[str, Scores]:
    return {"Nothing changes": row["nothing_changes"], "Transition table": row["transition_table"]}


def _paper_rows(methods: dict[str, Scores]) -> list[Scores]:
    """A row for each method at each level, the whole path first."""

    def cells(protocol: Scores | None, place: int) -> Scores | None:
        return [protocol["joint"], *protocol["levels"]][place] if protocol else None

    depth = len(next(iter(methods.values()))["all_seconds"]["levels"])
    return [
        {"level": level, "method": method, **{name: cells(row[name], place) for name in ("all_seconds", "balanced")}}
        for place, level in enumerate(["Joint", *LEVEL_NAMES[:depth]] if depth > 1 else LEVEL_NAMES[:1])
        for method, row in methods.items()
    ]
