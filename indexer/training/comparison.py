"""Whether a new model may take the active one's place without an admin's word."""

from typing import Any

import numpy as np

from annotations.models import Case
from annotations.taxonomy.lookup import Taxonomy
from indexer.features.case_features import CaseFeatures
from indexer.features.event_set import trusted_presence
from indexer.models import ModelVersion, Video
from indexer.prelabelling.model_events import probabilities
from indexer.prelabelling.new_labels import present_event_types, present_labels
from indexer.storage import files
from inference.decoding.evidence import decode
from inference.evaluation.metrics import timeline_scores
from inference.evaluation.scoring import HEADLINE_SCORES
from inference.events.scores import score_types
from inference.model import Model
from inference.progress import Progress, shares, within
from inference.recording import UNLABELLED


def compare(candidate: ModelVersion, active: ModelVersion, progress: Progress) -> dict[str, Any]:
    """Scores both on the labelled cases that neither learned from. Without such a case, `no_worse` is None."""
    taxonomy = Taxonomy(candidate.project)
    learned = {*candidate.video_hashes, *active.video_hashes}
    videos = Video.objects.filter(part__case__project=candidate.project).exclude(part__case__trusted_revision=None)
    seen = dict.fromkeys(videos.values_list("part__case", flat=True), False)
    seen |= {case: True for case, sha256 in videos.values_list("part__case", "sha256") if sha256 in learned}
    cases = list(Case.objects.filter(pk__in=[case for case, was_seen in seen.items() if not was_seen]))

    types = [set(present_event_types(version, taxonomy)) for version in (candidate, active)]
    shared = [type_id for type_id in taxonomy.event_types if all(type_id in own for own in types)]
    steps = shares(progress, [4, 4, bool(shared), bool(shared)])
    new, old = _scores(candidate, cases, taxonomy, steps[0]), _scores(active, cases, taxonomy, steps[1])
    if not (scored := [case for case in cases if case in new and case in old]):
        return {"against": active.number, "cases": 0, "no_worse": None}
    new_means, old_means = (
        {name: float(np.mean([scores[case][name] for case in scored])) for name in HEADLINE_SCORES}
        for scores in (new, old)
    )
    if shared:
        new_means |= _event_score(candidate, shared, cases, taxonomy, steps[2])
        old_means |= _event_score(active, shared, cases, taxonomy, steps[3])
    return {
        "against": active.number,
        "cases": len(scored),
        "new": new_means,
        "active": old_means,
        "no_worse": all(new_means[name] >= old_means[name] for name in new_means.keys() & old_means),
    }


def _scores(
    version: ModelVersion, cases: list[Case], taxonomy: Taxonomy, progress: Progress
) -> dict[Case, dict[str, float]]:
    """In today's labels, which either model may know only some of."""
    if not cases:
        return {}
    model = Model.load(files.fetch(version.folder))
    classes = {label_id: index for index, label_id in enumerate(taxonomy.labels)}
    # A label that the project lacks is a class of its own, which is never right.
    outputs = enumerate(present_labels(version, taxonomy), len(classes))
    as_today = np.array([own if label_id is None else classes[label_id] for own, label_id in outputs])
    scores = {}
    for index, case in enumerate(cases):
        case_features = CaseFeatures(case, model.spec, with_patches=model.reads_patches)
        truth = case_features.trusted_labels(taxonomy)
        if (truth != UNLABELLED).any():
            share = within(progress, index / len(cases), (index + 1) / len(cases))
            features = case_features.features(within(share, 0, 0.8))
            evidence = model.predict(features, case_features.patches(), within(share, 0.8, 1))
            scores[case] = timeline_scores(truth, as_today[decode(evidence).predicted])
    return scores


def _event_score(
    version: ModelVersion, type_ids: list[int], cases: list[Case], taxonomy: Taxonomy, progress: Progress
) -> dict[str, float]:
    """The mean average precision of these types, unless the cases have too little review of them."""
    detector, held_out = Model.load(files.fetch(version.folder)).events, []
    assert detector
    rows = list(map(present_event_types(version, taxonomy).index, type_ids))
    for case, share in zip(cases, shares(progress, [1] * len(cases)), strict=True):
        samples = CaseFeatures(case, detector.spec, with_patches=detector.reads_patches)
        if ((presence := trusted_presence(samples, type_ids, taxonomy)) != UNLABELLED).any():
            held_out.append((presence, probabilities(detector, samples, share)[rows]))
    scores = score_types([taxonomy.event_types[type_id].name for type_id in type_ids], held_out)
    found = [each["average_precision"] for each in scores if each["average_precision"] is not None]
    return {"event_average_precision": float(np.mean(found))} if found else {}
