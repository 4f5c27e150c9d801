"""A table's rows as an annotation, whether they are stretches, starts and stops, starts alone, or samples."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from annotations.errors import Refusal
from annotations.formats.label_studio.config import control_key
from annotations.formats.label_studio.controls import Controls, Occurrence, Wishes
from annotations.formats.label_studio.marks import Mark, microseconds
from annotations.formats.label_studio.reading import Annotation
from annotations.formats.listings import Recording
from annotations.formats.tables import cells
from annotations.formats.tables.table import Column, Row, Table
from annotations.formats.tables.timing import Timing
from annotations.segments import SECOND, Span, union
from annotations.taxonomy.paths import name_key

NEARLY_ALL_US = 10 * SECOND  # samples that stop this near the video's end are of all of it
FEWEST_SAMPLES = 20  # fewer rows of named events are points, however evenly they are spaced
_THE_END = {"end", "stop", "finish"}


class Entry(NamedTuple):
    start_us: int
    end_us: int | None
    row: Row
    track: str
    label: str


class Layout:
    def __init__(self, table: Table, rows: list[Row], recording: Recording) -> None:
        self._table, self._length_us, self._notes = table, recording.length_us, list(table.notes)
        timing, track = Timing(table, rows, recording, self._notes), table.first("track")
        self._entries = []
        for row, start, end, label in zip(rows, timing.starts, timing.ends, self._labels(rows), strict=True):
            if end is not None and end < start:
                raise Refusal(f"row {row.line} ends before it starts.")
            control = control_key(row.cells[track.index]) if track else ""
            end_us = None if end is None else microseconds(end)
            self._entries.append(Entry(microseconds(start), end_us, row, control or "label", label))
        self._entries.sort(key=lambda entry: entry.start_us)
        self._step_us = 0
        if (status := table.first("status")) and status.values and not table.first("end", "duration"):
            self._entries = list(self._paired(status))
        elif not table.first("end", "duration"):
            self._step_us = self._sampling_step()
            self._entries = list(self._until_the_next())
        elif (last := self._entries[-1]).end_us is None and last.label and not status:
            self._entries[-1] = last._replace(end_us=self._open_end(last))

    def annotation(self, key: str, wishes: Wishes) -> Annotation:
        annotation, marks = Annotation.of_file(key, self._notes), list(self._marks())
        if {mark.control for mark in marks}.isdisjoint(map(control_key, wishes.levels)):
            wishes = Wishes((), wishes.events, wishes.event_names)  # they name columns, or another file's controls
        controls = Controls([marks], [], wishes)
        annotation.fill(controls, marks)
        annotation.notes += controls.notes() if self._table.first("track") else []
        for column in self._table.of("flag"):
            ticked = (each for each in self._entries if self._is_ticked(each.row, column))
            spans = union(Span(0, each.start_us, _end(each)) for each in ticked)
            annotation.events += [_occurrence(each.start_us, each.end_us, cells.text(column.heading)) for each in spans]
            annotation.looked_for.append(cells.text(column.heading))
        for column in self._table.of("event"):
            annotation.events += (found := list(self._events(column)))
            if self._table.first("part_start"):  # Scopeline's own, of whose cases each was reviewed by itself
                annotation.looked_for += dict.fromkeys(each.name for each in found if each.confidence is None)
            else:
                annotation.looked_for += map(cells.text, column.values)
        if self._step_us:
            first, last = self._entries[0].start_us, _end(self._entries[-1])
            annotation.length_us = self._length_us if 0 < self._length_us - last < NEARLY_ALL_US else last
            annotation.looked_at = Span(0, first if first > self._step_us else 0, annotation.length_us)
        if self._table.first("part_start"):
            guessed = (each for each in self._entries if each.label and self._confidence(each.row) is not None)
            annotation.guesses = {each.start_us: self._confidence(each.row) for each in guessed}
        return annotation

    def _labels(self, rows: list[Row]) -> Iterator[str]:
        """A blank cell before a filled one is the same as the one above, as when cells are merged."""
        columns, above = [*self._table.levels, *self._table.of("modifier")], list[str]()
        known: dict[tuple[str, ...], list[str]] = {}
        for row in rows:
            written = tuple(row.cells[column.index] for column in columns)
            if written not in known:
                is_alone = len(columns) == 1  # then “None” may be a label
                known[written] = ["" if cells.is_blank(it) and not is_alone else cells.text(it) for it in written]
            names = known[written]
            if any(names):
                first = next(index for index, name in enumerate(names) if name)
                names = above = above[:first] + names[first:]
            path = ""
            for name in filter(None, names):  # a last column may hold the whole label again
                is_whole = not path or name_key(name).startswith(f"{name_key(path)}.")
                path = name if is_whole else f"{path}.{name}"
            yield path

    def _paired(self, status: Column) -> Iterator[Entry]:
        """BORIS gives a row to each start and each stop."""
        begun: dict[tuple[str, ...], Entry] = {}
        named_by = self._table.of("subject", "event")
        for entry in self._entries:
            key = entry.track, entry.label, *(entry.row.cells[each.index] for each in named_by)
            match control_key(entry.row.cells[status.index]):
                case "start" if key in begun:
                    raise Refusal(f"row {entry.row.line} starts what row {begun[key].row.line} has not yet stopped.")
                case "start":
                    begun[key] = entry
                case "stop" if key not in begun:
                    raise Refusal(f"row {entry.row.line} stops something that has not started.")
                case "stop":
                    yield begun.pop(key)._replace(end_us=entry.start_us)
                case "point" | "":
                    yield entry
                case _:
                    raise Refusal(f"row {entry.row.line} is neither a START, a STOP nor a POINT.")
        yield from (entry._replace(end_us=self._open_end(entry)) for entry in begun.values())

    def _sampling_step(self) -> int:
        """The time between rows if they are samples at a steady rate, or else 0."""
        steps = [after - before for before, after in pairwise(sorted({each.start_us for each in self._entries}))]
        if not steps:
            return 0
        step, columns = round(median(steps)), [*self._table.levels, *self._table.of("event")]
        is_steady = sum(abs(each - step) <= step / 10 for each in steps) >= 0.8 * len(steps)
        said = [[each.row.cells[column.index] for column in columns] for each in self._entries]
        repeats = any(before == after for before, after in pairwise(said)) or len(said) > 2 * len(set(map(tuple, said)))
        return step if is_steady and repeats and (len(steps) >= FEWEST_SAMPLES or not self._table.of("event")) else 0

    def _until_the_next(self) -> Iterator[Entry]:
        """Samples that are missing leave a gap. Among starts, a row with only an event interrupts no label."""
        tracks, step, events = defaultdict(list), self._step_us, self._table.of("event")
        for entry in self._entries:
            if step or entry.label or not any(entry.row.cells[column.index] for column in events):
                tracks[entry.track].append(entry)
            else:
                yield entry
        for entries in tracks.values():
            ends = dict(pairwise(dict.fromkeys(entry.start_us for entry in entries)))
            for entry in entries:
                end = ends.get(entry.start_us)
                if step:
                    yield entry._replace(
                        end_us=end if end and end - entry.start_us < 1.9 * step else entry.start_us + step
                    )
                elif end:
                    yield entry._replace(end_us=end)
                elif entry.label.casefold() not in _THE_END and (entry.label or self._table.of("flag")):
                    yield entry._replace(end_us=self._open_end(entry))

    def _open_end(self, entry: Entry) -> int:
        if self._length_us > entry.start_us:
            return self._length_us
        self._notes.append(f"row {entry.row.line} has no end, and there is no video for it to run through.")
        return max(entry.start_us + SECOND, *map(_end, self._entries))

    def _marks(self) -> Iterator[Mark]:
        has_only_labels = not self._table.of("event", "flag") and self._table.first("end", "duration")
        tracks: dict[tuple[str, str], list[Span]] = defaultdict(list)
        for entry in self._entries:
            if entry.label or has_only_labels:
                tracks[entry.track, entry.label].append(Span(0, entry.start_us, _end(entry)))
        for (track, label), spans in tracks.items():
            for span in union(spans) if self._step_us else spans:
                is_point = not span.duration_us
                yield Mark(track, "labels", None, span.start_us, span.end_us, (label,) if label else (), is_point)

    def _events(self, column: Column) -> Iterator[Occurrence]:
        named = [each for each in self._entries if each.row.cells[column.index] in column.values]
        has_ends = bool(self._table.first("end", "duration", "status"))
        named.sort(key=lambda entry: entry.row.cells[column.index])
        for cell, entries in groupby(named, key=lambda entry: entry.row.cells[column.index]):
            if self._step_us:
                spans = union(Span(0, each.start_us, _end(each)) for each in entries)
                yield from (_occurrence(each.start_us, each.end_us, cells.text(cell)) for each in spans)
            else:
                for each in entries:
                    end_us = _end(each) if has_ends else each.start_us
                    yield _occurrence(each.start_us, end_us, cells.text(cell), self._confidence(each.row))

    def _is_ticked(self, row: Row, column: Column) -> bool:
        if (ticked := cells.tick(cell := row.cells[column.index])) is None:
            raise Refusal(f"row {row.line} has “{cell[:40]}” under “{column.heading}”, which is neither 0 nor 1.")
        return ticked

    def _confidence(self, row: Row) -> float | None:
        """Only Scopeline's own is a model's. Anybody else's may be an annotator's rating."""
        column = self._table.first("confidence") if self._table.first("part_start") else None
        value = cells.time(row.cells[column.index].replace(",", ".")) if column else None
        return value if isinstance(value, float) and 0 <= value <= 1 else None


def _end(entry: Entry) -> int:
    return entry.start_us if entry.end_us is None else entry.end_us


def _occurrence(start_us: int, end_us: int, name: str, confidence: float | None = None) -> Occurrence:
    return Occurrence(start_us, end_us, name, start_us == end_us, confidence)
