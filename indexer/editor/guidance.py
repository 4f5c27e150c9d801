"""Guided correction: a timeline and a person's answers, as the samples that `inference.guidance` reasons about."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from annotations.models import Case
from annotations.segments import Segment, Span
from annotations.taxonomy.lookup import Taxonomy
from annotations.timelines import Content, validated
from indexer.editor import sources
from indexer.editor.answers import Answer, fitted, own_spans, with_answers, woven
from indexer.prelabelling.versions import latest_prelabel
from inference.decoding.decoder import MAX_CANDIDATES
from inference.guidance.basis import Basis, Known
from inference.guidance.belief import Belief
from inference.guidance.look_alikes import look_alikes
from inference.guidance.sections import Section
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
        self._levels = 1
        if prelabel:
            self.sections, classes, self._levels = sources.model_sections(prelabel, self.taxonomy, features)
            self.label_ids, self._by_label = classes.label_ids, classes.by_label
        self._take(validated(content, self.layout, self.taxonomy), fitted(answers, self.layout, self.taxonomy))
        if not prelabel:
            given = np.unique(self.shown[self.settled & (self.shown != UNLABELLED)])[: MAX_CANDIDATES - 1]
            self.label_ids = np.append(given, UNLABELLED)
            self._by_label = {label: candidate for candidate, label in enumerate(given.tolist())}
            self.sections = sources.blank_sections(len(self.grid), len(given), features)
        self.labels = self._candidates(self.shown)
        self.known = self._known([*glances, *self.glances] if prelabel else [])
        self.proposed = [] if prelabel else sources.proposed(features)
        self._answered = self.grid.mask(answers)

    def relabel(self) -> None:
        """Everything that no person has settled, in the sections that were answered or else in all."""
        for section in self._sections_with(self._answered) or self.sections:
            belief = section.belief(self.known)
            self._adopt(section, belief, self._with_unknown_labels(section, belief), ~self.settled[section.samples])

    def spread(self, fix: Sequence[Span]) -> None:
        """Only the look-alikes of stretches that a person has just relabelled."""
        fixed = self.grid.mask(fix) & self.settled
        for section in self._sections_with(fixed):
            belief, shown = section.belief(self.known), self.labels[section.samples]
            found = np.isin(np.arange(len(shown)), look_alikes(belief, shown, np.flatnonzero(fixed[section.samples])))
            self._adopt(section, belief, relabelled(belief.labels, self.label_ids), found)

    def _take(self, content: Content, answers: Sequence[Answer]) -> None:
        """Answers on the last level go into the timeline, and the others become `glances`."""
        last_level, own = len(self.taxonomy.levels) - 1, np.full(len(self.grid), UNLABELLED)
        if upper := [each for each in answers if each.level < last_level and each.label in self._by_label]:
            own = np.where(self.grid.mask(own_spans(content)), self._label_ids_in(content.segments), own)
        # Where a person has been, a glance changes nothing, unless it says otherwise. Then it is their later word.
        self.glances = [each for each in upper if all(self._agrees(each, at) for at in own[self.grid.samples_in(each)])]
        if whole := set(answers) - set(self.glances):
            content = with_answers(content, whole, self.layout, self.taxonomy)
        self.content, self.shown = content, self._label_ids_in(content.segments)
        self.settled = self.grid.mask(own_spans(content))
        for part in self.grid.slices.keys() - self.layout.durations.keys():  # nobody can check a removed part
            self.settled[self.grid.slices[part]] = True

    def _agrees(self, glance: Answer, label: int) -> bool:
        labels, depth = self.taxonomy.labels, glance.level + 1
        return label == UNLABELLED or labels[label].path[:depth] == labels[glance.label].path[:depth]

    def _known(self, glances: Iterable[Answer]) -> Known:
        """A later glance replaces an earlier one, and what a person has settled replaces both."""
        known = Known.nothing(len(self.grid))
        for glance in glances:
            if (candidate := self._by_label.get(self.taxonomy.resolve(glance.label))) is not None:
                samples = self.grid.samples_in(glance)
                known.labels[samples], known.depth[samples] = candidate, min(glance.level + 1, self._levels)
        known.labels[self.settled], known.depth[self.settled] = self.labels[self.settled], self._levels
        return known

    def _sections_with(self, samples: NDArray[np.bool_]) -> list[Section]:
        return [section for section in self.sections if samples[section.samples].any()]

    def _with_unknown_labels(self, section: Section, belief: Belief) -> Labels:
        """The model cannot spread an answer whose label it lacks, so that takes the nearest part of its segment."""
        label_ids, shown = relabelled(belief.labels, self.label_ids), self.shown[section.samples]
        unknown = self.settled[section.samples] & (belief.known.labels == UNLABELLED) & (shown != UNLABELLED)
        if not unknown.any():
            return label_ids
        not_drawn = [each for each in self.content.segments if each.confidence is not None]
        unknown &= self._label_ids_in(not_drawn)[section.samples] != UNLABELLED
        seen = np.flatnonzero(belief.known.depth)
        nearest = seen[np.searchsorted((seen[:-1] + seen[1:]) / 2, np.arange(len(label_ids)))]
        _, starts, ends = runs(belief.posterior.argmax(axis=1))
        segment = np.repeat(starts, ends - starts)
        return np.where(unknown[nearest] & (segment == segment[nearest]), shown[nearest], label_ids)

    def _adopt(self, section: Section, belief: Belief, label_ids: Labels, where: NDArray[np.bool_]) -> None:
        """The arrays span the section."""
        if not len(chosen := np.flatnonzero(where)):
            return
        samples = section.samples.start + chosen
        self.labels[samples], self.shown[samples] = belief.labels[chosen], label_ids[chosen]
        new, cleared = np.full((2, len(self.grid)), UNLABELLED)
        sureness = np.zeros(len(self.grid))
        new[samples], cleared[samples], sureness[samples] = label_ids[chosen], 0, 1 - belief.doubt[-1, chosen]
        segments = woven(
            self.content, self.grid.segments(new, sureness), self.layout, self.grid.segments(cleared, sureness)
        )
        self.content = Content(segments, self.content.touched)

    def _label_ids_in(self, segments: Iterable[Segment]) -> Labels:
        return self.grid.rasterise(segments, {label: label for label in self.taxonomy.labels})

    def _candidates(self, label_ids: Labels) -> Labels:
        labels, starts, ends = runs(label_ids)
        return np.repeat([self._by_label.get(label, UNLABELLED) for label in labels.tolist()], ends - starts)


def suggestions(case: Case, start_us: int, end_us: int) -> list[tuple[int, float]]:
    """The likeliest labels for a stretch of case time, by the model alone."""
    if not (prelabel := latest_prelabel(case)):
        return []
    grid = sources.grid_of(case, prelabel)
    sections, classes, _ = sources.model_sections(prelabel, Taxonomy(case.project), sources.feature_files(case, grid))
    samples = grid.mask(case.layout().between(start_us, max(end_us, start_us + 1)))
    if not samples.any():
        return []
    chances = sum(
        section.basis.unaided.posterior[samples[section.samples]].sum(axis=0)
        for section in sections
        if isinstance(section.basis, Basis) and samples[section.samples].any()
    )
    label_ids, owners = np.unique(classes.label_ids, return_inverse=True)
    probability = np.bincount(owners, weights=chances) / samples.sum()
    best = np.argsort(-probability, kind="stable")[:MAX_SUGGESTIONS]
    return [(int(label_ids[index]), round(float(probability[index]), 4)) for index in best]
