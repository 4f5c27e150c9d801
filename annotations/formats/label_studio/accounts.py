"""Which annotation speaks for each part, in the imported timeline and in each annotator's own."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from annotations import timelines
from annotations.formats.label_studio.placed import Placed
from annotations.formats.label_studio.reading import Annotation
from annotations.formats.label_studio.report import LabelReport
from annotations.formats.label_studio.resolving import Fixes, Resolved, resolve
from annotations.models import Part
from annotations.segments import Segment


@dataclass(frozen=True)
class Account:
    """One annotation's timeline, for the parts that it was placed on."""

    placed: Placed
    annotation: Annotation | None  # none if it was withdrawn
    resolved: Resolved

    def segments(self, part: Part, ids: Mapping[str, int]) -> list[Segment]:
        guesses = self.annotation.guesses if self.annotation else {}
        return [
            Segment(piece.part, piece.start_us, piece.end_us, ids[text], guesses.get(start))
            for start, end, text in self.resolved.stretches
            for piece in self.placed.cut(start, end)
            if piece.part == part.pk
        ]


def choose_accounts(
    placed: list[Placed], ranked: list[tuple[Placed, Annotation]], fixes: Fixes, report: LabelReport
) -> dict[str, dict[Part, Account]]:
    """Each timeline's name, and who speaks for each of its parts."""
    preferred = {part: Account(each, None, Resolved()) for each in placed if each.withdrawn for part in each.starts}
    by_annotator: dict[str, dict[Part, Account]] = defaultdict(dict)
    for each, annotation in ranked:
        if annotation.regions:
            said = dict.fromkeys(each.starts, Account(each, annotation, resolve(annotation, each.end_us, fixes)))
            preferred |= said
            by_annotator[timeline_of(annotation)] |= said
    chosen = {id(account.annotation): account.resolved for account in preferred.values()}
    for each, annotation in sorted(ranked, key=lambda pair: next(iter(pair[0].starts)).position):
        if id(annotation) in chosen or not annotation.regions:
            report.describe(each, annotation, chosen.get(id(annotation), Resolved()))
        elif annotation.is_of_file:
            report.notes.append(f"{each.original.name} labels the same video as another file, which was preferred.")
    if sum(map(len, by_annotator.values())) == len({part for each in by_annotator.values() for part in each}):
        return {timelines.IMPORTED: preferred}
    report.notes.insert(0, "Several people labelled the same part. Ground truth, or else the latest, was preferred.")
    return {timelines.IMPORTED: preferred, **by_annotator}


def timeline_of(annotation: Annotation) -> str:
    return f"Annotator {annotation.annotator:.254}"
