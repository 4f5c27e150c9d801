"""The labels that a Label Studio config offers, named as an import of its exports would name them."""

import re
from dataclasses import replace

from annotations.formats.label_studio.config import REGION_KINDS, Control, control_key, level_named, parse_config
from annotations.formats.label_studio.controls import Wishes
from annotations.taxonomy.adding import Entry, Offer
from annotations.taxonomy.paths import LabelPath, parse_path, path_key

_COLOUR = re.compile(r"#[0-9a-fA-F]{6}")


def read(xml: str) -> Offer:
    controls, offer = [each for each in parse_config(xml).controls if each.options], Offer()
    drawn = [each for each in controls if each.kind in REGION_KINDS]
    for_events = Wishes().event_controls({control_key(each.name): set(each.values) for each in drawn})
    for control in (each for each in drawn if control_key(each.name) in for_events):
        offer.event_types |= {name: {} for name in control.values if name.strip()}
    drawn = [each for each in drawn if control_key(each.name) not in for_events]
    top = min((level for each in drawn if (level := level_named(each.name)) is not None), default=None)
    below = [each for each in drawn if level_named(each.name) not in (top, None)]
    offer.entries = [entry for each in drawn if each not in below for entry in _entries(each, (), is_label=True)]
    roots = {path_key(entry.path) for entry in offer.entries}

    for control in (*below, *(each for each in controls if each.kind not in REGION_KINDS)):
        own = _entries(control, ())
        if control.shown_for:
            offer.entries += [entry for above in control.shown_for for entry in _entries(control, parse_path(above))]
        elif control.kind == "taxonomy" and (not roots or all(path_key(each.path[:1]) in roots for each in own)):
            offer.entries += own
        else:
            offer.notes.append(
                f"The config does not say under which labels those of “{control.name}” belong, so they were left out. "
                "They come with your first export, or you can paste a list."
            )
    # A label that only leads on to finer choices is their parent.
    parents = {path_key(entry.path[:-1]) for entry in offer.entries if not entry.is_label}
    offer.entries = [
        replace(each, is_label=False) if path_key(each.path) in parents else each for each in offer.entries
    ]
    return offer


def _entries(control: Control, above: LabelPath, *, is_label: bool = False) -> list[Entry]:
    return [
        Entry(
            parse_path(".".join([*above, *option.names])),
            {"meaning": option.hint},
            {"colour": option.colour} if _COLOUR.fullmatch(option.colour) else {},
            is_label,
        )
        for option in control.options
    ]
