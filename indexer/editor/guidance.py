"""Guided correction: a timeline and a person's answers, as the samples that `inference.guidance` reasons about."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from annotations.errors import Refusal
from annotations.models import Case
from annotations.segments import Segment, Span, clock, subtract
from annotations.taxonomy.lookup import Taxonomy
from annotations.timelines import Content, validated
from indexer.editor import sources
from indexer.editor.answers import Answer, own_spans, with_answers, woven
from indexer.prelabelling.versions import latest_prelabel
from inference.decoding.decoder import MAX_CANDIDATES
from inference.guidance.basis import Basis, Known
from inference.guidance.belief import Belief
from inference.guidance.look_alikes import look_alikes
from inference.hierarchy import relabelled
from inference.recording import UNLABELLED, Labels, runs

MAX_SUGGESTIONS = 9


class Guide:
    """Stores nothing. With no pre-label, the candidates are the labels that people have given in this case."""

    def __init__(
        self, case: Case, content: Content, glances: Sequence[Answer] = (), answers: Sequence[Answer] = ()
    ) -> None:
        self.layout, self.taxonomy, prelabel = case.layout(), Taxonomy(case.project), latest_prelabel(case)
        self.grid = sources.grid_of(case, prelabel)
        self.has_model, features = bool(prelabel), sources.feature_files(case, self.grid)
        self._by_label: dict[int, int] = {}
        if prelabel:
            basis, classes = sources.model_basis(prelabel, self.taxonomy, features)
            self.label_ids, self._by_label = classes.label_ids, classes.by_label
        self._take(validated(content, self.layout, self.taxonomy), glances, answers)
        self.shown = self._label_ids_in(self.content.segments)
        self.settled = self.grid.mask(own_spans(self.content))
        self.settled |= ~np.isin(self.grid.parts, list(self.layout.durations))  # nobody can check a removed part
        if prelabel:
            known = self._known(basis.last_level + 1)
        else:
            given = np.unique(self.shown[self.settled & (self.shown != UNLABELLED)])[: MAX_CANDIDATES - 1]
            self.label_ids = np.append(given, UNLABELLED)
            self._by_label = {label: candidate for candidate, label in enumerate(given.tolist())}
            basis = Basis.without_model(known := self._known(1), len(given), sources.looks(features))
        self._decoded = Belief.of(basis, known)
        self.belief = replace(self._decoded, labels=self._candidates(self.shown))

    def relabel(self) -> None:
        """Everything that no person has settled."""
        self._adopt(np.flatnonzero(~self.settled), self._with_unknown_labels(self._ids(self._decoded.labels)))
        self.belief = self._decoded

    def spread(self, fix: Sequence[Span]) -> None:
        """Only the look-alikes of stretches that a person has just relabelled."""
        samples = look_alikes(self._decoded, self.belief.labels, np.flatnonzero(self.grid.mask(fix) & self.settled))
        self._adopt(samples, self._ids(self._decoded.labels))
        self.belief = replace(self._decoded, labels=self._candidates(self.shown))

    def _take(self, content: Content, glances: Sequence[Answer], answers: Sequence[Answer]) -> None:
        """A later answer replaces an earlier one. A glance from before a change of parts or labels is dropped."""
        if stale := [each for each in answers if not self._fits(each)]:
            raise Refusal(f"The answer at {clock(stale[0].start_us)} does not fit this case's parts or labels. Reload.")
        latest = {(each.part, each.start_us): each for each in self.layout.fit(answers)}.values()
        upper = [each for each in latest if each.level < len(self.taxonomy.levels) - 1 and each.label in self._by_label]
        # Where a person has been, a glance changes nothing, unless it says otherwise. Then it is their later word.
        own = self._label_ids_in(content.segments)
        own[~self.grid.mask(own_spans(content))] = UNLABELLED
        upper = [each for each in upper if all(self._agrees(each, label) for label in own[self.grid.samples_in(each)])]
        whole = set(latest) - set(upper)
        self.content = validated(with_answers(content, whole, self.layout), self.layout, self.taxonomy)
        self.glances = self.layout.fit([*subtract(filter(self._fits, glances), latest), *upper])

    def _agrees(self, glance: Answer, label: int) -> bool:
        labels, depth = self.taxonomy.labels, glance.level + 1
        return label == UNLABELLED or labels[label].path[:depth] == labels[glance.label].path[:depth]

    def _fits(self, answer: Answer) -> bool:
        inside = answer.start_us < min(answer.end_us, self.layout.durations.get(answer.part, 0))
        return inside and answer.label in self.taxonomy.labels

    def _known(self, levels: int) -> Known:
        known = Known.nothing(len(self.grid))
        for glance in self.glances:
            if glance.label in self._by_label:
                samples = self.grid.samples_in(glance)
                known.labels[samples], known.depth[samples] = (
                    self._by_label[glance.label],
                    min(glance.level + 1, levels),
                )
        known.labels[self.settled], known.depth[self.settled] = self._candidates(self.shown)[self.settled], levels
        return known

    def _with_unknown_labels(self, label_ids: Labels) -> Labels:
        """The model cannot spread an answer whose label it lacks, so that takes the nearest part of its segment."""
        not_drawn = (each for each in self.content.segments if each.confidence is not None)
        unknown = self.settled & (self._label_ids_in(not_drawn) != UNLABELLED)
        unknown &= self._decoded.known.labels == UNLABELLED
        if not unknown.any():
            return label_ids
        seen = np.flatnonzero(self._decoded.known.depth)
        nearest = seen[np.searchsorted((seen[:-1] + seen[1:]) / 2, np.arange(len(label_ids)))]
        _, starts, ends = runs(self._decoded.posterior.argmax(axis=1))
        segment = np.repeat(starts, ends - starts)
        return np.where(unknown[nearest] & (segment == segment[nearest]), self.shown[nearest], label_ids)

    def _adopt(self, samples: Labels, label_ids: Labels) -> None:
        self.shown[samples] = label_ids[samples]
        new, cleared = np.full((2, len(self.grid)), UNLABELLED)
        new[samples], cleared[samples] = label_ids[samples], 0
        confidence = 1 - self._decoded.doubt[-1]
        segments: list[Segment] = self.grid.segments(new, confidence)
        segments = woven(self.content, segments, self.layout, self.grid.segments(cleared, confidence))
        self.content = Content(segments, self.content.touched)

    def _label_ids_in(self, segments: Iterable[Segment]) -> Labels:
        return self.grid.rasterise(segments, {label: label for label in self.taxonomy.labels})

    def _candidates(self, label_ids: Labels) -> Labels:
        labels, places = np.unique(label_ids, return_inverse=True)
        return np.array([self._by_label.get(label, UNLABELLED) for label in labels.tolist()])[places]

    def _ids(self, candidates: Labels) -> Labels:
        return relabelled(candidates, self.label_ids)


def suggestions(case: Case, start_us: int, end_us: int) -> list[tuple[int, float]]:
    """The likeliest labels for a stretch of case time, by the model alone."""
    if not (prelabel := latest_prelabel(case)):
        return []
    grid = sources.grid_of(case, prelabel)
    basis, classes = sources.model_basis(prelabel, Taxonomy(case.project), sources.feature_files(case, grid))
    samples = grid.mask(case.layout().between(start_us, max(end_us, start_us + 1)))
    if not samples.any():
        return []
    label_ids, owners = np.unique(classes.label_ids, return_inverse=True)
    probability = np.bincount(owners, weights=basis.unaided.posterior[samples].mean(axis=0))
    best = np.argsort(-probability, kind="stable")[:MAX_SUGGESTIONS]
    return [(int(label_ids[index]), round(float(probability[index]), 4)) for index in best]
