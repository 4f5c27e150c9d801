"""Segments as the results that a labelling config can show, and the configs of Scopeline's own exports."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

from annotations.errors import Refusal
from annotations.formats.label_studio.clocks import shifted
from annotations.formats.label_studio.config import REGION_KINDS, Config, Control, control_key, level_named
from annotations.formats.label_studio.controls import OWN_EVENTS, Wishes
from annotations.formats.label_studio.labels import find_label
from annotations.segments import SECOND, Event, Segment
from annotations.taxonomy import event_types
from annotations.taxonomy.lookup import Taxonomy
from annotations.taxonomy.paths import name_key

Result = dict[str, Any]


def own_config(taxonomy: Taxonomy, *, frames: bool) -> str:
    """In seconds, regions lie on the waveform, which needs a sound track. In frames, they lie under the video."""
    view = ElementTree.Element("View")
    video = ElementTree.SubElement(view, "Video", name="video", value="$video_url", height="360")
    if frames:
        video.attrib |= {"frameRate": "$fps", "timelineHeight": "160"}
        labels = ElementTree.SubElement(view, "TimelineLabels", name="label", toName="video")
    else:
        video.set("sync", "audio")
        ElementTree.SubElement(view, "Audio", name="audio", value="$video_url", sync="video")
        labels = ElementTree.SubElement(view, "Labels", name="label", toName="audio")
    for label in taxonomy.ordered:
        ElementTree.SubElement(labels, "Label", value=str(label), background=taxonomy.colours[label.pk][-1])
    events = ElementTree.SubElement(view, labels.tag, labels.attrib, name=OWN_EVENTS)
    for kind in taxonomy.event_types.values():
        ElementTree.SubElement(events, "Label", value=kind.name, background=kind.colour)
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode") + "\n"


class Writer:
    """Writes labels as a config spells them, on the controls that it has for their levels."""

    def __init__(self, config: Config, taxonomy: Taxonomy, event_controls: Sequence[str] = ()) -> None:
        self._config, self._taxonomy = config, taxonomy
        drawn = {control_key(each.name): set(each.values) for each in config.controls if each.kind in REGION_KINDS}
        for_events = Wishes.of(taxonomy, events=event_controls).event_controls(drawn)
        controls = [control for control in config.controls if control_key(control.name) not in for_events]
        self._events = {
            kind.pk: (control, value)
            for control in (*controls, *(each for each in config.controls if each not in controls))
            for value in control.values
            if control.kind in REGION_KINDS and (kind := event_types.find(taxonomy, value))
            if control not in controls or not kind.out_of_body
        }
        if all(level_named(control.name) is not None for control in controls):
            controls.sort(key=lambda control: level_named(control.name) or 0)
        self._drawing = [control for control in controls if control.kind in REGION_KINDS]
        if not self._drawing and not self._events:
            raise Refusal("The labelling config has no <Labels> or <TimelineLabels>, so it cannot show a timeline.")
        taxonomies = [control for control in controls if control.kind == "taxonomy"]
        self._details = taxonomies[:1] or [control for control in controls if control.kind == "choices"]
        self._whole: dict[int, tuple[Control, str]] = {}  # labels that the config has as one value
        for control in self._drawing:
            for value in control.values:
                with suppress(Refusal):
                    if label := find_label(value, taxonomy):
                        self._whole.setdefault(label.pk, (control, value))
        self.missing: set[str] = set()  # values that were written although the config lacks them
        self.unwritten: set[str] = set()  # event types for which it has no value

    def results(
        self,
        segments: Iterable[Segment],
        duration_us: int,
        data: Mapping[str, Any],
        lead_us: int = 0,
        events: Iterable[Event] = (),
    ) -> list[Result]:
        """For one part. `data` is its task's, and `lead_us` is when Label Studio shows its first frame."""
        results: list[Result] = []
        regions = self._regions(shifted(segments, lead_us)) if self._drawing else []
        marked: list[tuple[Segment | Event, list[tuple[Control, Any]]]] = [*regions]
        for event in shifted(events, lead_us):
            if event.type in self._events:
                marked.append((event, [self._events[event.type]]))
            else:
                self.unwritten.add(self._taxonomy.event_types[event.type].name)
        for number, (span, said) in enumerate(marked):
            facts: Result = {} if span.confidence is None else {"score": span.confidence}
            where: Result = {"start": span.start_us / SECOND, "end": span.end_us / SECOND, "channel": 0}
            if said[0][0].kind == "timelinelabels":
                rate = self._config.rate_for(data)
                first, last = round(where["start"] * rate) + 1, round(where["end"] * rate)
                if last < first and isinstance(span, Segment):
                    continue  # it holds the middle of no frame
                where = {"ranges": [{"start": first, "end": max(first, last)}]}
            else:
                facts["original_length"] = (lead_us + duration_us) / SECOND
            for control, value in said:
                names = {"id": f"s{number}", "from_name": control.name, "to_name": control.to_name}
                results.append({**names, "type": control.kind, **facts, "value": {**where, control.kind: [value]}})
        return results

    def _regions(self, segments: Iterable[Segment]) -> list[tuple[Segment, list[tuple[Control, Any]]]]:
        """Each with what its controls say. A coarser level runs on while its name stays the same."""
        regions: list[tuple[Segment, list[tuple[Control, Any]]]] = []
        last: dict[Control, int] = {}
        for segment in segments:
            said = list(self._spell(segment.label))
            drawn = [each for each in said if each[0].kind in REGION_KINDS]
            for control, value in drawn[:-1]:
                before, was = regions[last[control]] if control in last else (segment, [])
                if was == [(control, value)] and before.end_us == segment.start_us:
                    regions[last[control]] = Segment(segment.part, before.start_us, segment.end_us, before.label), was
                else:
                    last[control] = len(regions)
                    regions.append((segment, [(control, value)]))
            regions.append((segment, said[len(drawn) - 1 :]))
        return regions

    def _spell(self, label_id: int) -> Iterator[tuple[Control, Any]]:
        path: list[str] = self._taxonomy.labels[label_id].path
        controls = [*self._drawing, *self._details]
        if label_id in self._whole and (len(path) > 1 or len(controls) == 1):
            yield self._whole[label_id]
            return
        for level, control in enumerate(controls[: len(path)]):
            if control.kind == "taxonomy":
                from_the_top = name_key(path[0]) in map(name_key, control.values)
                yield control, path if from_the_top else path[level:]
            else:
                text = ".".join(path[level:]) if control is controls[-1] else path[level]
                known = next((value for value in control.values if name_key(value) == name_key(text)), None)
                if known is None:
                    self.missing.add(text)
                yield control, known or text
