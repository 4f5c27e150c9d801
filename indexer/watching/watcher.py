"""Looks at one project's folder: what is new, what has stopped growing, and what can be handed out."""

import time
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils import timezone
from natsort import natsorted, ns

from annotations.errors import Refusal
from annotations.formats.label_studio.file_names import is_video
from indexer.ingest import folders
from indexer.ingest.unused import printable
from indexer.models import WatchedFile, WatchedFolder
from indexer.storage.failures import explain
from indexer.watching import filing, scanning, taking
from indexer.watching.scanning import Found, State, digest

Outcome = WatchedFile.Outcome
CORE_SHARE = 1 / 200  # the most that listing the folder takes of a core: the larger it is, the rarer the listings
BUSY_SHARE = 1 / 5  # and of the time of a slow share
LONGEST_REST = 600
RETRY_SECONDS = 60
BLANK_SECONDS = 1800  # after which the empty end of a file is taken for a recorder's padding
TAKING_SECONDS = 30  # a backlog makes way for the next look after this long
REPORT_SECONDS = 10
HOUR_NS = 3600 * 10**9


@dataclass
class _Waiting:
    found: Found
    state: State
    due: float  # when it has been unchanged for long enough. By this machine's clock, since a share's may be wrong.
    is_finished: bool = False
    is_postponed: bool = False


class Watcher:
    """All that it remembers can be found again from the folder and the database. Only one may look at a time."""

    def __init__(self, folder: WatchedFolder) -> None:
        self.folder, self._top = folder, Path(folder.path)
        self._listed: dict[str, tuple[int, int]] = {}
        self._waiting: dict[str, _Waiting] = {}
        self._next_listing = self._reported = 0.0
        taking.clear_copies(folder.project)

    def look(self) -> bool:
        """Returns whether the folder could be read."""
        try:
            if time.monotonic() >= self._next_listing:
                self._list()
            else:
                self._check_waiting()
        except (OSError, Refusal) as failure:
            self._next_listing = 0
            self._report(problem=printable(explain(failure)))
            return False
        arriving = {each.found.series for each in self._waiting.values() if not each.is_postponed}
        filing.hand_out_whole(self.folder.project, arriving)
        self._take_finished()
        self._report(problem="", waiting=len(self._waiting))
        return True

    def _list(self) -> None:
        began, worked = time.monotonic(), time.thread_time()
        folders.require_allowed(self.folder.project, [self._top])
        listing = scanning.scan(self._top)
        rest = max((time.thread_time() - worked) / CORE_SHARE, (time.monotonic() - began) / BUSY_SHARE)
        if self.folder.skip_present:
            self._skip(listing.recordings)
        if listing.recordings != self._listed or not self._listed:
            self._note_changes(listing.recordings)
        self._check_waiting()
        self._next_listing = time.monotonic() + min(rest, LONGEST_REST)
        self._report(files=listing.files, passed_over=listing.notes())

    @transaction.atomic
    def _skip(self, recordings: dict[str, tuple[int, int]]) -> None:
        skipped = partial(WatchedFile, project=self.folder.project, outcome=Outcome.PASSED_OVER)
        rows = (
            skipped(place=self._place(name), size=size, modified_ns=modified_ns, reason=taking.LEFT_OUT)
            for name, (size, modified_ns) in recordings.items()
        )
        WatchedFile.objects.bulk_create(rows, batch_size=1000, ignore_conflicts=True)
        self.folder.skip_present = False
        self._report(skip_present=False)

    def _note_changes(self, recordings: dict[str, tuple[int, int]]) -> None:
        rows, due = self.folder.project.watched_files, time.monotonic() + self.folder.quiet_seconds
        changed = {
            self._place(name): name
            for name, state in recordings.items()
            if self._listed.get(name) != state and name not in self._waiting
        }
        decided = rows.exclude(outcome__in=(Outcome.READING, Outcome.POSTPONED))
        decided = decided.filter(place__in=changed) if len(changed) < 500 else decided
        states = {place: State(*state) for place, *state in decided.values_list("place", "size", "modified_ns")}
        for place, name in changed.items():
            if not _is_unchanged(states.get(place), state := State(*recordings[name])):
                self._waiting[name] = _Waiting(Found(self._top, name), state, due)
        # A name is kept only for as long as its file is there to be put right.
        named = rows.exclude(name="").filter(copy_folder="")
        if (not self._listed or self._listed.keys() - recordings.keys()) and (
            places := set(named.values_list("place", flat=True))
        ):
            for place in places - set(map(self._place, recordings)):
                named.filter(place=place).delete()
        self._listed = recordings

    def _check_waiting(self) -> None:
        for name, each in [item for item in self._waiting.items() if not item[1].is_finished]:
            try:
                state = State.of(each.found.path)
            except OSError:  # gone, or the share is; a listing will tell
                del self._waiting[name]
                self._listed[name] = (-1, 0)
                self._next_listing = 0
                continue
            if state != each.state:
                self._waiting[name] = _Waiting(each.found, state, time.monotonic() + self.folder.quiet_seconds)
            elif (overdue := time.monotonic() - each.due) >= 0:
                each.is_finished = overdue > BLANK_SECONDS or not each.found.ends_blank()

    def _take_finished(self) -> None:
        until = time.monotonic() + TAKING_SECONDS
        for each in self._in_turn():
            outcome = taking.take(self.folder, each.found, each.state, partial(self._beside, each.found), self._alive)
            if outcome == Outcome.POSTPONED:
                each.due, each.is_finished, each.is_postponed = time.monotonic() + RETRY_SECONDS, False, True
            else:
                del self._waiting[each.found.relative]
                self._listed[each.found.relative] = each.state
                self._next_listing = 0  # to see whether the next part has begun, before its case is handed out
            if time.monotonic() > until or not self._report(waiting=len(self._waiting)):
                break

    def _in_turn(self) -> list[_Waiting]:
        """The finished files, oldest series first. None passes an earlier part that is still being written."""
        series, ready = defaultdict(list), []
        for each in sorted(self._waiting.values(), key=lambda each: each.state.modified_ns):
            series[each.found.series].append(each)
        for waiting in series.values():
            for each in natsorted(waiting, key=lambda each: each.found.relative, alg=ns.IGNORECASE):
                if each.is_finished:
                    ready.append(each)
                elif is_video(each.found.relative) and not each.is_postponed:
                    break
        return ready

    def _beside(self, found: Found) -> set[str]:
        folder = f"{found.folder.relative_to(self._top)}/"
        return {self._place(name) for name in self._listed if name.startswith(folder)}

    def _place(self, name: str) -> str:
        return digest(f"{self._top}/{name}")

    def _alive(self, fraction: float, message: str) -> None:
        if time.monotonic() > self._reported + REPORT_SECONDS:
            self._report()

    def _report(self, **found: Any) -> bool:
        """Returns whether the folder is still to be watched as it was."""
        self._reported = time.monotonic()
        row = WatchedFolder.objects.filter(pk=self.folder.pk, changed_at=self.folder.changed_at)
        return bool(row.update(heard_at=timezone.now(), **found))


def _is_unchanged(before: State | None, now: State) -> bool:
    """Some disks shift every file's time by whole hours when the clocks change."""
    return before is not None and before.size == now.size and (before.modified_ns - now.modified_ns) % HOUR_NS == 0
