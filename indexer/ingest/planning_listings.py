"""Decides which case each listing of a table or an ELAN file belongs to. Writes nothing."""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePath

from annotations.errors import Refusal
from annotations.formats.label_studio.file_names import is_counter, is_video, match_key, stem
from annotations.formats.listings import Listing
from indexer.ingest.choices import Choices

_TABLE_KIND = re.compile(r"(?<=.)[-_. ](phases?|tools?|labels|events)$", re.IGNORECASE)  # as in video01-tool


class CaseFinder:
    """`owners` gives the cases that have a part of each key. Both they and `cases` may be stored, or only planned."""

    def __init__(self, cases: Collection[str], owners: Mapping[str, set[str]], choices: Choices) -> None:
        self._cases, self._owners, self._choices = cases, owners, choices
        self._by_key: dict[str, list[str]] = {}
        for case in cases:
            self._by_key.setdefault(match_key(case), []).append(case)

    def sort(self, files: list[list[Listing]], home: str, *, is_sure: bool) -> Iterator[tuple[str, Listing]]:
        """`home` is the case or folder that the files came with. It `is_sure` if it has videos or was named.

        Then the rows of other cases get no case. Any other folder may only be where the tables of many cases are kept.
        """
        is_sure = is_sure or home in self._cases
        numbers = {tuple(re.findall(r"\d+", PurePath(each[0].original.name).stem)) for each in files} - {()}
        for listings in files:
            is_elsewhere = not is_sure and (len(numbers) > 1 or self._named_by(listings[0].original.name))
            yield from self._sort(listings, "" if is_elsewhere else home, is_sure)

    def _sort(self, listings: list[Listing], home: str, is_sure: bool) -> Iterator[tuple[str, Listing]]:
        names = {each.case for each in listings if each.case} or {
            video for each in listings for video in each.videos if not _is_part(video) and len(listings) > 1
        }
        if self._choices.case_per_task or self._choices.case_pattern:
            for each in listings:
                name = each.videos[0] if each.videos else each.case or PurePath(each.original.name).stem
                yield self._choices.case_of(name, each.case or each.original.name), each
        elif home and len(names) <= 1:
            yield from ((home, each) for each in listings)
        elif home and is_sure:
            mine = [self._is_of(each, home) for each in listings]
            if not any(mine):
                file, listed = listings[0].original.name, ", ".join(sorted(names)[:5])
                raise Refusal(f"{file} lists several cases ({listed}), and {home} is not one of them.")
            yield from ((home if is_mine else "", each) for is_mine, each in zip(mine, listings, strict=True))
        else:
            yield from ((self._case_of(each, len(listings)), each) for each in listings)

    def _is_of(self, listing: Listing, case: str) -> bool:
        if listing.case and not listing.is_observation:
            return match_key(listing.case) == match_key(case)
        keys = list(map(match_key, listing.videos))
        return match_key(case) in (match_key(listing.case), *keys) or any(case in self._owners.get(k, ()) for k in keys)

    def _case_of(self, listing: Listing, among: int) -> str:
        if listing.case and (self._known(listing.case) or not listing.is_observation):
            return self._known(listing.case) or listing.case
        file, video = PurePath(listing.original.name).stem, listing.videos[0] if listing.videos else ""
        if video and (known := self._known(video)):
            return known
        if among == 1 and (known := self._named_by(listing.original.name)):
            return known
        for name in [video] if video else _beginnings(listing.original.name):
            owners = self._owners.get(match_key(name), set())
            if len(owners) == 1 and not is_counter(name):
                return min(owners)
            if owners:
                cases = " or ".join(sorted(owners)[:5])
                raise Refusal(f"{listing.original.name} could be of {cases}. Name its case (--case).")
        if among > 1 and _is_part(video) and not listing.case:
            raise Refusal(
                f"{listing.original.name} names {among} videos, which could be parts of one operation or separate "
                "ones. Name their case, make each a case, or give a case pattern (--case NAME, --case-per-task, "
                "--case-pattern REGEX)."
            )
        return listing.case or (stem(video) if among > 1 else _TABLE_KIND.sub("", file))

    def _named_by(self, file: str) -> str:
        """Such as case-8.csv or case-8-tools.txt."""
        return next(filter(None, map(self._known, _beginnings(file))), "")

    def _known(self, name: str) -> str:
        alike = self._by_key.get(match_key(name), [])
        return name if name in self._cases else alike[0] if len(alike) == 1 else ""


def _beginnings(file: str) -> list[str]:
    """Of whole words, longest first."""
    name = PurePath(file).stem
    return [name[: found.start()] for found in re.finditer(r"[-_. ]|$", name)][::-1]


def _is_part(video: str) -> bool:
    """As opposed to the name of a whole recording, such as video01."""
    return is_video(video) or re.fullmatch(r"(part.?)?\d{1,2}", video, re.IGNORECASE) is not None
