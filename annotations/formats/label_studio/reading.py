"""Reads Label Studio exports into tasks whose regions are in microseconds."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import Self

from annotations.errors import Refusal
from annotations.formats.label_studio import file_names, limits, schema, shapes
from annotations.formats.label_studio.config import DETAIL_KINDS, Config, control_key, level_named, parse_rate
from annotations.formats.label_studio.controls import Controls, Occurrence, Wishes
from annotations.formats.label_studio.levels import Region
from annotations.formats.label_studio.marks import Mark, microseconds, read_marks
from annotations.names import is_one_line
from annotations.segments import Span
from annotations.taxonomy.paths import name_key

MAX_EXPORT_BYTES = 500 * 2**20
# Keys of a task's data under which Scopeline's own exports say where it belongs.
CASE_KEY, PART_KEY = "scopeline_case", "scopeline_part"
REVIEWED_KEY = "scopeline_reviewed"  # the event types for which someone looked through the whole part
_RATE_KEYS = ("fps", "framerate", "videofps")


@dataclass(frozen=True)
class Original:
    name: str
    sha256: str
    content: bytes = field(repr=False, compare=False)

    @classmethod
    def of(cls, name: str, content: bytes) -> Self:
        return cls(name, hashlib.sha256(content).hexdigest(), content)

    @classmethod
    def read(cls, file: Path) -> Self:
        if file.stat().st_size > MAX_EXPORT_BYTES:
            raise Refusal(f"{file.name} is larger than the {MAX_EXPORT_BYTES // 2**20} MB allowed for an export.")
        return cls.of(file.name, file.read_bytes())


@dataclass
class Annotation:
    key: str  # the same whenever this export is read
    annotator: str
    preference: tuple[bool, datetime, int, int]  # ground truth first, then the most recent
    length_us: int  # of what was labelled, or 0 if the export does not say
    notes: list[str]
    regions: list[Region] = field(default_factory=list)
    events: list[Occurrence] = field(default_factory=list)
    looked_for: list[str] = field(default_factory=list)  # event types, which are absent wherever they are not marked
    looked_at: Span | None = None  # if not at all of the video
    guesses: dict[int, float | None] = field(default_factory=dict)  # a model's confidence, by its region's start
    is_of_file: bool = False  # a table or an ELAN file, and not a task

    @classmethod
    def of_file(cls, key: str, notes: list[str]) -> Self:
        """A table names no annotator or date, and gives way to an export."""
        return cls(key, "", (False, _moment(None), -1, 0), 0, notes, is_of_file=True)

    @property
    def labelled_us(self) -> int:
        ends = (*(each.end_us for each in self.regions), *(each.end_us for each in self.events))
        return max((self.length_us, *ends))

    def fill(self, controls: Controls, marks: list[Mark]) -> None:
        self.regions, self.events = controls.regions(marks), controls.events(marks, self.notes)
        self.looked_for = list(dict.fromkeys([*controls.looked_for, *(each.name for each in self.events)]))


@dataclass
class Task:
    original: Original
    url: str
    path: str
    name: str  # of the video, as it was before the upload
    case: str
    annotations: list[Annotation]  # finished ones, with regions or events
    withdrawn: bool = False  # it is known to have lost the annotations that it had
    reviewed: list[str] | None = None  # what Scopeline's own export says that its annotation looked for


class Reader:
    """Reads exports that belong together, so that their controls stand for the same levels."""

    def __init__(
        self, configs: Sequence[Config] = (), frame_rate: float | None = None, wishes: Wishes | None = None
    ) -> None:
        self._configs, self._frame_rate, self._wishes = configs, frame_rate, wishes or Wishes()
        self._chosen = self._wishes.levels
        self._tasks: list[Task] = []
        self._marks: list[tuple[Annotation, list[Mark]]] = []
        self.notes: dict[str, None] = {}  # how things were read, each said once
        self._controls: set[str] = set()
        self._annotations = limits.Allowance(limits.MAX_ANNOTATIONS, "annotations")
        self._regions = limits.Allowance(limits.MAX_REGIONS, "regions")

    def add(self, original: Original) -> None:
        """All of it, or nothing."""
        marks: list[tuple[Annotation, list[Mark]]] = []
        with naming(original.name):
            sources = shapes.parse(original.content)
            tasks = [task for source in sources if (task := self._task(source, original, marks))]
            if not tasks:
                raise Refusal("none of its tasks names a video.")
        self._tasks += tasks
        self._marks += marks

    def tasks(self) -> list[Task]:
        controls = Controls([marks for _, marks in self._marks], self._configs, self._wishes)
        self.notes |= dict.fromkeys(controls.notes())
        for annotation, marks in self._marks:
            annotation.fill(controls, marks)
        for task in self._tasks:
            # With no level to label, an empty annotation is someone's word that nothing happened.
            empty_counts = controls.has_only_events or bool(task.reviewed)
            task.annotations = [each for each in task.annotations if each.regions or each.events or empty_counts]
            for annotation in task.annotations:
                annotation.looked_for = annotation.looked_for if task.reviewed is None else task.reviewed
        return self._tasks

    def _task(
        self, source: schema.RawTask, original: Original, read: list[tuple[Annotation, list[Mark]]]
    ) -> Task | None:
        url, annotations = file_names.media_url(source.data), source.annotations or source.completions or []
        self._annotations.take(len(annotations))
        rate_of = cache(partial(self._rate, source))
        finished = [
            self._annotation(each, source, f"{url} {each.id} {index if each.id is None else ''}", rate_of)
            for index, each in enumerate(annotations)
            if not (each.was_cancelled or each.skipped)
        ]
        if not url:
            if any(marks for _, marks in finished):
                raise Refusal(f"task {source.id} names no video.")
            return None  # such as a row of totals
        path = file_names.source_path(url)
        name = str(source.data.get(PART_KEY) or file_names.task_name(path, source.file_upload))
        if not 0 < len(name) <= 255 or not is_one_line(name):
            raise Refusal(f"task {source.id} names the video {name[:60]!r}, which is not a file name.")
        read += finished
        task = Task(original, url, path, name, str(source.data.get(CASE_KEY) or ""), [each for each, _ in finished])
        if isinstance(reviewed := source.data.get(REVIEWED_KEY), list):
            task.reviewed = list(map(str, reviewed))
        return task

    def _annotation(
        self, source: schema.RawAnnotation, task: schema.RawTask, identity: str, rate_of: Callable[[str], float]
    ) -> tuple[Annotation, list[Mark]]:
        who, results, notes = source.completed_by, source.result or [], list[str]()
        marks = read_marks(results, rate_of, notes)
        self._regions.take(len(marks) + len(notes))
        self._controls.update(mark.control for mark in marks)
        limits.Allowance(limits.MAX_CONTROLS, "controls").take(len(self._controls))
        if task.flattened and marks:
            self._check_for_lost_times(task, marks)
        length_us = microseconds(max((result.original_length or 0 for result in results), default=0))
        annotation = Annotation(
            key=hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:12],
            annotator=str(who.email or who.id if isinstance(who, schema.Account) else who or "unknown"),
            preference=(bool(source.ground_truth), _moment(source.updated_at), source.id or 0, length_us),
            length_us=length_us,
            notes=list(dict.fromkeys(notes)),
        )
        return annotation, marks

    def _configs_with(self, control: str) -> list[Config]:
        return [config for config in self._configs if config.position(control) is not None]

    def _rate(self, task: schema.RawTask, control: str) -> float:
        in_data = (parse_rate(value) for key, value in task.data.items() if control_key(key) in _RATE_KEYS)
        offers: dict[str, set[float | None]] = {
            "as was asked": {self._frame_rate},
            "as in the labelling config": {config.rate_for(task.data) for config in self._configs_with(control)},
            "as in the task's data": set(in_data),
        }
        for origin, offered in offers.items():
            if len(rates := sorted(rate for rate in offered if rate)) > 1:
                raise Refusal(
                    f"its frame rate could be {rates[0]:g} or {rates[1]:g}. Give the frame rate (--frame-rate)."
                )
            if rates:
                self.notes[f"Frames were counted at {rates[0]:g} a second, {origin}."] = None
                return rates[0]
        raise Refusal(
            "its regions are in frames, and an export does not say at what rate. Add the project's labelling config "
            "as an .xml file, or give its frame rate (--frame-rate): 24 if it sets none, whatever the video's own rate."
        )

    def _check_for_lost_times(self, task: schema.RawTask, marks: list[Mark]) -> None:
        """JSON-MIN and CSV write a per-region choice as a bare word, which cannot be put back on its region."""
        configs = self._configs_with(marks[0].control)
        per_region = {control_key(c.name) for config in configs for c in config.controls if c.kind in DETAIL_KINDS}
        labels = {label for mark in marks for label in mark.labels}
        known = {name_key(name) for label in labels for name in label.split(".")}
        for column, cell in task.data.items():
            key, words = control_key(column), cell if isinstance(cell, list) else [cell]
            if self._chosen:
                is_level = key in map(control_key, self._chosen)
            elif configs:
                is_level = key in per_region
            else:
                is_level = len(words) > 1 or level_named(key) is not None
            if not is_level or key.endswith(("id", "url")) or column == REVIEWED_KEY:
                continue
            if any(isinstance(word, str) and word and name_key(word) not in known for word in words):
                raise Refusal(
                    f"“{column}” looks like a per-region choice, whose times this format loses. Export as JSON, "
                    "or name the controls to read (--levels)."
                )


@contextmanager
def naming(name: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise type(refusal)(f"{name}: {refusal}") from refusal


def _moment(text: str | None) -> datetime:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text or "")
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return datetime.min.replace(tzinfo=UTC)
