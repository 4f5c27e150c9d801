"""A project's labelling config: its controls, and the rate at which it counts frames."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from annotations.errors import Refusal
from annotations.formats.label_studio.limits import MAX_CONTROLS, Allowance
from annotations.taxonomy.paths import MAX_LEVELS

DEFAULT_FRAME_RATE = 24.0
MIN_FRAME_RATE, MAX_FRAME_RATE = 0.01, 1000
MAX_CONFIG_BYTES = 5 * 2**20
REGION_KINDS = ("labels", "timelinelabels")
DETAIL_KINDS = ("taxonomy", "choices")  # these say more about a region that another control drew

_LEVELS = (("phase",), ("task", "step"), ("action", "activity", "gesture"))


@dataclass(frozen=True)
class Option:
    names: tuple[str, ...]  # from the top, for a choice within another
    hint: str
    colour: str


@dataclass(frozen=True)
class Control:
    name: str
    kind: str
    to_name: str
    values: tuple[str, ...]
    options: tuple[Option, ...] = ()
    shown_for: tuple[str, ...] = ()  # the labels whose regions alone get this control


@dataclass(frozen=True)
class Config:
    controls: tuple[Control, ...]  # those whose results have times
    frame_rate: str  # as written: a number, "$key" for one in the task's data, or nothing

    def rate_for(self, data: Mapping[str, Any]) -> float:
        """What Label Studio's player makes of it, whatever the video's own rate."""
        written = data.get(self.frame_rate[1:]) if self.frame_rate.startswith("$") else self.frame_rate
        return parse_rate(written) or DEFAULT_FRAME_RATE

    def position(self, name: str) -> int | None:
        keys = [control_key(control.name) for control in self.controls]
        return keys.index(control_key(name)) if control_key(name) in keys else None


def parse_config(xml: str | bytes) -> Config:
    try:
        root = ElementTree.fromstring(xml.strip() if isinstance(xml, str) else xml)
    except (ParseError, ValueError, LookupError) as error:
        raise Refusal(f"this labelling config is not valid XML ({error}).") from error
    if root.tag.lower() != "view":
        raise Refusal("this is not a labelling config, which starts with <View>.")
    controls, frame_rate, allowance = [], "", Allowance(MAX_CONTROLS, "controls")
    for element in root.iter():
        kind, attributes = element.tag.lower(), _attributes(element)
        per_region = attributes.get("perregion", "").lower() == "true"
        if kind == "video":
            frame_rate = frame_rate or attributes.get("framerate", "").strip()
        elif kind in REGION_KINDS or (kind in DETAIL_KINDS and per_region):
            allowance.take()
            values = tuple(map(_value, element))
            shown_for = tuple(filter(str.strip, attributes.get("whenlabelvalue", "").split(",")))
            name, to_name = attributes.get("name", ""), attributes.get("toname", "")
            controls.append(Control(name, kind, to_name, values, tuple(_options(element)), shown_for))
    return Config(tuple(controls), frame_rate)


def parse_rate(written: object) -> float | None:
    """A value below 1 is the length of a frame."""
    try:
        rate = float(str(written).replace(",", "."))
    except ValueError:
        return None
    return None if not math.isfinite(rate) or rate <= 0 else rate if rate >= 1 else 1 / rate


def check_rate(rate: float | None) -> None:
    if rate is not None and not MIN_FRAME_RATE <= rate <= MAX_FRAME_RATE:
        raise Refusal(f"The frame rate must be between {MIN_FRAME_RATE} and {MAX_FRAME_RATE}.")


def control_key(name: str) -> str:
    """Equal for the name of a control or a column however a spreadsheet's user has retyped it."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def level_named(name: str) -> int | None:
    """The level that a control's name gives away, as in "phaseLabels". "subtask" and "subphase" do not."""
    key = control_key(name)
    found = (level for level, words in enumerate(_LEVELS) if any(word in key for word in words))
    return None if "sub" in key else next(found, None)


def _options(parent: Element, above: tuple[str, ...] = ()) -> Iterator[Option]:
    for element in parent if len(above) <= MAX_LEVELS else ():
        if element.tag.lower() in ("label", "choice") and _value(element).strip():
            attributes, names = _attributes(element), (*above, _value(element))
            yield Option(names, attributes.get("hint", ""), attributes.get("background", ""))
            yield from _options(element, names)


def _value(element: Element) -> str:
    attributes = _attributes(element)
    return attributes.get("alias") or attributes.get("value", "")


def _attributes(element: Element) -> dict[str, str]:
    return {name.lower(): value for name, value in element.attrib.items()}
