"""Finds the parts through which the times of a table or an ELAN file count, once the case has its videos."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate
from pathlib import PurePath

from annotations.errors import Refusal
from annotations.formats.label_studio.file_names import is_video, match_key
from annotations.formats.label_studio.placed import Placed
from annotations.formats.label_studio.reading import naming
from annotations.formats.listings import Listing, Recording
from annotations.models import Case, Part
from annotations.names import is_one_line
from annotations.segments import SECOND
from indexer.ingest import parts as case_parts

# The one part of a case that has nothing but a table. The first video to arrive takes its place.
STAND_IN = "Whole operation"


class ListingPlacer:
    def __init__(self, case: Case, listings: list[Listing], matches: Mapping[str, str], notes: list[str]) -> None:
        self._case, self._listings, self._matches, self._notes = case, listings, matches, notes
        self._parts = list(case.parts.select_related("video"))
        self._had_parts = bool(self._parts)
        self._per_file = Counter(listing.original for listing in listings)

    def place(self) -> Iterator[Placed]:
        found = []
        for listing in self._listings:
            with naming(listing.original.name):
                parts = self._parts_of(listing)
                annotation = listing.annotation(_recording(parts))
                if not hasattr(last := parts[-1], "video") and len(parts) == 1:
                    last.duration_us = max(last.duration_us, listing.length_us, annotation.labelled_us, 1)
                    last.save()
                found.append((listing, parts, annotation))
        self._stretch({each.offset_us: parts[0] for each, parts, _ in found if each.offset_us is not None})
        for listing, parts, annotation in found:
            parts = [self._parts[self._parts.index(part)] for part in parts]
            starts = accumulate((part.duration_us for part in parts), initial=0)
            annotation.annotator = f"table {list(self._per_file).index(listing.original) + 1}"
            yield Placed(listing.original, [annotation], dict(zip(parts, starts, strict=False)))

    def _parts_of(self, listing: Listing) -> list[Part]:
        named = [part for video in listing.videos if (part := self._find(video, listing))]
        if named and listing.is_observation:
            return self._run_around(named, listing.length_us)
        if named:
            return named
        video = listing.videos[0] if len(listing.videos) == 1 else ""
        is_one_of_several = self._per_file[listing.original] > 1
        if video and (listing.offset_us is not None or self._awaits(video, is_one_of_several)):
            return [self._add(video)]
        if is_one_of_several and listing.videos:
            raise Refusal(f"{self._case} has no part named {listing.videos[0]}. Say which it is (--match NAME=VIDEO).")
        if not self._parts:
            return [self._add(STAND_IN)]
        if own := self._named_like(listing.original.name):
            return [own]
        if any(map(is_video, listing.videos)):
            self._notes.append(
                f"{listing.original.name} names {listing.videos[0]}, which is not among this case's videos, so its "
                "times were counted from the start of the case."
            )
        return list(self._parts)

    def _awaits(self, video: str, is_one_of_several: bool) -> bool:
        """Whether it is a part whose video is yet to come. A lone name beside other parts is likely all of them."""
        if any(hasattr(part, "video") or part.name == STAND_IN for part in self._parts):
            return False
        is_alone = self._had_parts and sum(bool(each.videos) for each in self._listings) == 1
        return is_one_of_several or (is_video(video) and not is_alone)

    def _find(self, video: str, listing: Listing) -> Part | None:
        """By its name, or by its number, which is all that an annotator's export gives."""
        key = match_key(self._matches.get(video) or video)
        for part in self._parts:
            if key in map(match_key, (part.name, *part.aliases)):
                return part
        if self._matches.get(video):
            raise Refusal(f"{video} cannot be matched to {self._matches[video]}: {self._case} has no such part.")
        return numbered(video, self._parts) if self._had_parts and video != listing.case else None

    def _run_around(self, named: list[Part], length_us: int) -> list[Part]:
        """An observation may include videos in which nothing happened, and which its rows therefore do not name."""
        places = [self._parts.index(part) for part in named]
        for first in range(min(places), -1, -1):
            for stop in range(max(places) + 1, len(self._parts) + 1):
                if abs(sum(part.duration_us for part in self._parts[first:stop]) - length_us) < SECOND:
                    return self._parts[first:stop]
        return self._parts[min(places) : max(places) + 1 if not length_us else None]

    def _named_like(self, file: str) -> Part | None:
        """Such as VID002.csv or VID002-phase.txt. A file that is named after the case is of all of it."""
        key = match_key(PurePath(file).stem)
        named = [part for part in self._parts if re.match(rf"{re.escape(match_key(part.name))}([-_.]|$)", key)]
        part = max(named, key=lambda part: len(part.name), default=None)
        return part if part and match_key(part.name) != match_key(self._case.name) else None

    def _add(self, name: str) -> Part:
        if len(name) > 255 or not is_one_line(name):
            raise Refusal(f"it names the video {name[:60]!r}, which is not a file name.")
        self._parts.append(Part(case=self._case, name=name, position=len(self._parts), duration_us=0))
        return self._parts[-1]

    def _stretch(self, by_offset: dict[int, Part]) -> None:
        """Scopeline's own tables say where each part starts, and so how long those without video are."""
        if not by_offset or any(hasattr(part, "video") for part in self._parts):
            return
        offsets = sorted(by_offset)
        ordered = [by_offset[offset] for offset in offsets]
        if not self._had_parts:
            if offsets[0] > 0:
                offsets, ordered = [0, *offsets], [self._add("Unlabelled beginning"), *ordered]
            for part, start, following in zip(ordered, offsets, offsets[1:], strict=False):
                part.duration_us = following - start
                part.save()
            case_parts.arrange(self._case, [], [part.name for part in ordered])


def numbered(name: str, parts: list[Part]) -> Part | None:
    """The part that “Part 2” or “2” stands for."""
    found = re.fullmatch(r"(?:part.?)?([1-9]\d{0,2})", name, re.IGNORECASE)
    return parts[int(found[1]) - 1] if found and int(found[1]) <= len(parts) else None


def _recording(parts: list[Part]) -> Recording:
    if not all(hasattr(part, "video") for part in parts):
        return Recording(sum(part.duration_us for part in parts) if len(parts) > 1 else 0)
    rates = [part.video.info["frame_rate"] for part in parts]
    return Recording(sum(part.duration_us for part in parts), rates[0] if max(rates) < min(rates) * 1.0005 else None)
