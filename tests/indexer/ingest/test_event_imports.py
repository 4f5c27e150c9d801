"""Label Studio's regions as events, in and out."""

import json

from annotations import review
from annotations.formats.label_studio.config import parse_config
from annotations.formats.label_studio.writing import Writer
from annotations.models import Case
from annotations.segments import SECOND
from annotations.taxonomy.lookup import Taxonomy
from tests.indexer.ingest.exports import events_of, frames, labels_of, region, task_of, write

CONFIG = """<View><Labels name="phase"><Label value="Cut"/></Labels>
<Labels name="marks"><Label value="Smoke"/><Label value="Bleeding"/><Label value="Leak"/></Labels></View>"""
RESULTS = [
    region("phase", 0, 20, "Cut"),
    region("phase", 3, 3, "Cut"),
    region("phase", 4, 4, "Clip"),
    region("marks", 2, 6, "Smoke", id="a"),
    region("severity", 2, 6, "Mild", kind="choices", id="a"),
    region("marks", 5.9, 9, "Smoke"),
    region("marks", 8.9, 12, "Bleeding"),
    region("marks", 15, 15, "Bleeding"),
]
EVENTS = [(2, 9, "Smoke"), (4, 4, "Clip"), (8.9, 12, "Bleeding"), (15, 15, "Bleeding (point)")]


def reviewed(name):
    case = Case.objects.get(name=name)
    taxonomy = Taxonomy(case.project)
    whole = (each for each in review.trusted_events(case, taxonomy)[1] if each.duration_us == 20 * SECOND)
    return {taxonomy.event_types[each.type].name for each in whole}


def test_a_control_becomes_events_that_go_out_and_come_back(scopeline, tmp_path):
    files = write(tmp_path / "a.json", [task_of(RESULTS)]), write(tmp_path / "config.xml", CONFIG)
    report = scopeline("ingest", *files, "--events=marks")
    for said in ("overlapped itself", "its points went to", "0:03 has no length", "“severity” describes events"):
        assert said in report
    assert (labels_of("a"), events_of("a")) == ([(0, 20, "Cut")], EVENTS)
    assert reviewed("a") == {"Smoke", "Bleeding", "Leak", "Clip"}
    assert "a: unchanged" in scopeline("ingest", *files)

    # The project knows these events now, so nobody has to name their control again.
    scopeline("ingest", write(tmp_path / "b.json", [task_of(RESULTS, "b.mp4")]))
    assert events_of("b") == EVENTS

    for suffix in ("", "-frames"):
        tasks = json.loads(scopeline("export", "a", f"--format=label-studio{suffix}"))
        scopeline("ingest", write(tmp_path / "own.json", tasks), f"--case=copy{suffix}")
        assert [(round(start, 1), round(end, 1), name) for start, end, name in events_of(f"copy{suffix}")] == EVENTS
        assert reviewed(f"copy{suffix}") == reviewed("a")

    case = Case.objects.get(name="a")
    taxonomy = Taxonomy(case.project)
    writer = Writer(parse_config(CONFIG), taxonomy)
    sent = writer.results(review.trusted_segments(case, taxonomy), 0, {}, 0, review.trusted_events(case, taxonomy)[0])
    assert [(each["from_name"], *each["value"]["labels"]) for each in sent] == [
        ("phase", "Cut"),
        ("marks", "Smoke"),
        ("marks", "Bleeding"),
    ]
    assert writer.unwritten == {"Clip", "Bleeding (point)"}


def test_a_control_is_events_by_its_name_or_if_its_regions_overlap(scopeline, tmp_path):
    results = [frames("phase", 1, 20, "Cut"), frames("Events", 5, 5, "Clip")]
    results += [frames("tools", 1, 10, "Hook"), frames("tools", 3, 12, "Bag")]
    scopeline("ingest", write(tmp_path / "a.json", [task_of(results, fps=1)]))
    assert (labels_of("a"), events_of("a")) == ([(0, 20, "Cut")], [(0, 10, "Hook"), (2, 12, "Bag"), (4, 4, "Clip")])
    scopeline("ingest", write(tmp_path / "a.json", [task_of(results[:2], fps=1)]))
    assert events_of("a") == [(4, 4, "Clip")]
