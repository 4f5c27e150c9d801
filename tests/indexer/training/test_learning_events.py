"""Events from review to another project's pre-label, on a small encoder with random weights."""

import numpy as np
import torch

from annotations import review, timelines
from annotations.models import Case, Project
from annotations.segments import SECOND, Event, EventCheck
from annotations.taxonomy import event_types
from annotations.taxonomy.lookup import Taxonomy
from indexer.features.case_features import CaseFeatures
from indexer.features.event_set import trusted_presence
from indexer.models import ModelVersion
from inference.events import training
from inference.features.spec import FeatureSpec
from inference.forecast.compact import agents_fit
from inference.recording import runs
from inference.selftest import made_up_cases
from inference.selftest.networks import random_encoder
from tests.factories import api_client, make_member, make_project, task, write_case


def ingest(scopeline, folder, seed, labelled=True):
    """Returns whether the needle is in view at each second."""
    write_case(folder, [task("a.mp4", [(0, 48, "Work")])] if labelled else [])
    needle = made_up_cases.write_case(folder / "a.mp4", seed) % 2
    scopeline("ingest", folder)
    return needle


def mark(case, event_type, needle):
    """As an import of the first 40 seconds."""
    part = case.parts.get().pk
    spans = [(int(start) * SECOND, int(end) * SECOND) for on, start, end in zip(*runs(needle[:40]), strict=True) if on]
    timelines.save_import(
        case,
        timelines.IMPORTED,
        {},
        Taxonomy(case.project),
        author=None,
        note="",
        events=[Event(part, *span, event_type.pk) for span in spans],
        event_checks=[EventCheck(part, 0, 40 * SECOND, event_type.pk)],
    )
    case.refresh_from_db()


def test_reviewed_events_are_learned_scored_and_prelabelled_here_and_elsewhere(scopeline, tmp_path, monkeypatch):
    monkeypatch.setattr(agents_fit, "MAX_UPDATES", 2)
    monkeypatch.setattr(training, "MIN_PATCH_SAMPLES", 0)
    torch.manual_seed(0)
    monkeypatch.setenv("SCOPELINE_ENCODERS", str(tmp_path))
    (folder := tmp_path / "tiny").mkdir()
    encoder = random_encoder(folder, "vit_tiny_patch16_224", depth=3, embed_dim=24)
    needles = {name: ingest(scopeline, tmp_path / name, seed, name != "b") for seed, name in enumerate("abc")}
    project = Project.objects.get()
    needle, _ = (event_types.add(Taxonomy(project), name) for name in ("Needle", "Never reviewed"))
    for case in project.cases.filter(name__in="ab"):
        mark(case, needle, needles[case.name])
    presence = trusted_presence(CaseFeatures(case, FeatureSpec()), [needle.pk], Taxonomy(project))
    assert presence.tolist() == [[*needles[case.name][:40], *[-1] * 8]]

    trained = scopeline("train", f"--encoder={encoder}", "--exclude=c", "--json")
    (scores,) = trained["events"]
    assert (trained["cases"], scores["name"], scores["cases"]) == (["a", "b"], "Needle", 2)
    assert scores["average_precision"] > 0.9 > scores["prevalence"]
    assert "Average precision  By guessing\nNeedle" in scopeline("evaluate")
    mark(Case.objects.get(name="c"), needle, needles["c"])
    comparison = scopeline("train", "--exclude=c", "--json")["comparison"]
    assert comparison["new"]["event_average_precision"] == comparison["active"]["event_average_precision"] > 0.9

    event_types.change(needle, name="<Sharp>")
    page = api_client(make_member(project)).get(ModelVersion.objects.get(active=True).get_absolute_url())
    assert "&lt;Sharp&gt;" in page.text
    scopeline("model", f"--export={(file := tmp_path / 'model.zip')}")
    Project.objects.update(name="Home")
    away = make_project("P")
    scopeline("model", f"--import={file}")
    truth = ingest(scopeline, tmp_path / "new", 9, labelled=False)
    scopeline("prelabel", "new")
    case = away.cases.get()
    events, found = timelines.current_events(case, Taxonomy(away)), np.zeros_like(truth)
    for event in events:
        assert event.type == away.event_types.get(name="<Sharp>").pk
        assert 0.5 < event.confidence <= 1
        found[event.start_us // SECOND : event.end_us // SECOND] = 1
    assert np.mean(found == truth) > 0.9
    assert review.trusted_events(case, Taxonomy(away)) == ([], [])
