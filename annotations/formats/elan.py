"""ELAN's annotation files. A tier is read as one of Label Studio's controls is."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import PureWindowsPath
from tempfile import NamedTemporaryFile
from urllib.parse import unquote
from xml.etree.ElementTree import ParseError, tostring

from defusedxml import ElementTree
from pympi import Eaf

from annotations.errors import Refusal
from annotations.formats.label_studio import limits
from annotations.formats.label_studio.config import control_key, level_named
from annotations.formats.label_studio.controls import Controls, Wishes
from annotations.formats.label_studio.file_names import is_video
from annotations.formats.label_studio.marks import Mark, microseconds
from annotations.formats.label_studio.reading import Annotation, Original
from annotations.formats.listings import Listing, NotLabels, Unclear

MAX_BYTES = 50 * 2**20
_SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"
Spans = dict[str, tuple[float, float]]  # in milliseconds, by the annotation's id


class Document:
    def __init__(self, original: Original) -> None:
        self._original, self._eaf = original, _parse(original.content)
        self.tiers = [name for name, (aligned, referring, *_) in self._eaf.tiers.items() if aligned or referring]
        limits.Allowance(limits.MAX_CONTROLS, "tiers").take(len(self._eaf.tiers))
        if not self.tiers:
            raise NotLabels("this ELAN file has no annotations.")

    def listing(self, wishes: Wishes) -> Listing:
        try:
            video, origin = self._video()
            marks = list(self._marks(origin))
        except (KeyError, ValueError) as error:
            raise Refusal(f"this ELAN file is damaged at {error}.") from error
        annotation = Annotation.of_file(hashlib.sha256(self._original.name.encode()).hexdigest()[:12], [])
        controls = Controls([marks], [], self._with_levels(wishes, marks))
        annotation.fill(controls, marks)
        annotation.notes += controls.notes()
        return Listing(self._original, lambda _: annotation, videos=[video] if video else [])

    def _video(self) -> tuple[str, int]:
        """Its name, and the time in it from which the annotations count. Further videos are other views."""
        media = [
            (PureWindowsPath(unquote(each.get("MEDIA_URL", ""))).name, int(each.get("TIME_ORIGIN", 0)))
            for each in self._eaf.media_descriptors
        ]
        return next((each for each in media if is_video(each[0])), ("", media[0][1] if media else 0))

    def _with_levels(self, wishes: Wishes, marks: list[Mark]) -> Wishes:
        """A tier that depends on another is the level below it. Tiers side by side may be anything, so we ask."""
        keys = {control_key(tier): tier for tier in self.tiers}
        if not keys.keys().isdisjoint(map(control_key, wishes.levels)):
            return wishes
        wishes = replace(wishes, levels=())
        events = Controls([marks], [], wishes).for_events
        tiers = [tier for key, tier in keys.items() if key not in events]
        tiers.sort(key=self._depth)
        if not all(self._parent(below) == above for above, below in pairwise(tiers)):
            tiers = sorted((each for each in tiers if level_named(each) is not None), key=lambda t: level_named(t) or 0)
            if not tiers or len(set(map(level_named, tiers))) < len(tiers):
                raise Unclear(
                    f"it has the tiers {', '.join(self.tiers)}. Say which are the levels of the timeline, coarsest "
                    "first, and which are events (--levels A,B --events C)."
                )
        return replace(wishes, levels=tiers, events=[*wishes.events, *events])

    def _marks(self, origin: int) -> Iterator[Mark]:
        spans: Spans = {}
        times = {slot: time for slot, time in self._eaf.timeslots.items() if time is not None}
        for tier in sorted(self.tiers, key=self._depth):
            aligned, referring, *_ = self._eaf.tiers[tier]
            _interpolate({start: end for start, end, *_ in aligned.values()}, times)
            spans |= {name: (times[start], times[end]) for name, (start, end, *_) in aligned.items()}
            spans |= _divided({name: (parent, before) for name, (parent, _, before, _) in referring.items()}, spans)
            values = {name: each[2] for name, each in aligned.items()} | {n: each[1] for n, each in referring.items()}
            # A tier such as “Bleeding” is its own label.
            default = () if any(map(str.strip, values.values())) else (tier,)
            for name, value in values.items():
                start, end = sorted(microseconds((time + origin) / 1000) for time in spans[name])
                labels = (value.strip(),) if value.strip() else default
                yield Mark(control_key(tier), "labels", name, start, end, labels, start == end)

    def _parent(self, tier: str) -> str:
        return str(self._eaf.tiers[tier][2].get("PARENT_REF") or "")

    def _depth(self, tier: str) -> int:
        for depth in range(len(self._eaf.tiers)):
            if (tier := self._parent(tier)) not in self._eaf.tiers:
                return depth
        raise Refusal("this ELAN file's tiers depend on one another in a circle.")


def _parse(content: bytes) -> Eaf:
    """pympi reads only from a path, and only XML that names its schema. It also trusts what it reads."""
    limits.Allowance(MAX_BYTES, "bytes").take(len(content))
    try:
        root = ElementTree.fromstring(content.strip(b" \r\n") if content[:1].isspace() else content)
    except (ParseError, ValueError, LookupError) as error:
        problem = Refusal if b"ANNOTATION_DOCUMENT" in content else NotLabels
        raise problem(f"this is not an ELAN file that can be read ({error}).") from error
    root.set(_SCHEMA, "")
    root[:] = [each for each in root if each.tag in ("HEADER", "TIME_ORDER", "TIER")]
    with NamedTemporaryFile(suffix=".eaf") as file:
        try:
            file.write(tostring(root))
            file.flush()
            return Eaf(file.name, suppress_version_warning=True)
        except (LookupError, ValueError, RecursionError) as error:
            raise Refusal(f"this ELAN file is damaged at {error}.") from error


def _interpolate(following: dict[str, str], times: dict[str, float]) -> None:
    """Slots that were never aligned share out the time between their neighbours, as ELAN shows them."""
    for first in [slot for slot in following if slot in times]:
        chain = [first, following[first]]
        while chain[-1] not in times and len(chain) <= len(following):
            chain.append(following[chain[-1]])
        step = (times[chain[-1]] - times[first]) / (len(chain) - 1)
        times |= {slot: times[first] + step * index for index, slot in enumerate(chain[:-1])}


def _divided(references: dict[str, tuple[str, str | None]], spans: Spans) -> Spans:
    """Annotations without times of their own take equal shares of the one that they refer to."""
    after: dict[str, dict[str | None, str]] = defaultdict(dict)
    for name, (parent, before) in references.items():
        after[parent][before] = name
    divided = {}
    for parent, following in after.items():
        start, end = spans[parent]
        last: str | None = None
        step = (end - start) / len(following)
        for index in range(len(following)):
            last = following[last]
            divided[last] = start + step * index, start + step * (index + 1)
    return divided
