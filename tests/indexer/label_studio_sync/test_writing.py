import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotations.formats.label_studio.config import parse_config
from annotations.formats.label_studio.labels import find_label
from annotations.formats.label_studio.reading import Original, Reader
from annotations.formats.label_studio.resolving import Fixes, resolve
from annotations.formats.label_studio.writing import Writer, own_config
from annotations.segments import SECOND, Segment
from annotations.taxonomy.lookup import Taxonomy
from tests.factories import PATHS, make_project

FRAME_US = SECOND // 25
COMMA_LABELS = "".join(f"<Label value='{', '.join(path)}'/>" for path in PATHS)
CONFIGS = {
    "commas": f"<Labels name='l'>{COMMA_LABELS}</Labels>",
    "levels": "<Video frameRate='25'/>" + "".join(f"<TimelineLabels name='{n}'/>" for n in ("action", "phase", "task")),
    "choices": "<Labels name='a'/><Choices name='b' perRegion='true'/><Choices name='c' perRegion='true'/>",
    "taxonomy": "<Labels name='a'/><Taxonomy name='b' perRegion='true'><Choice value='Setup'/></Taxonomy>",
}


@pytest.mark.parametrize("kind", ["seconds", "frames", *CONFIGS])
def test_what_is_written_for_a_config_reads_back_the_same(db, kind):
    taxonomy = Taxonomy(make_project())
    xml = f"<View>{CONFIGS[kind]}</View>" if kind in CONFIGS else own_config(taxonomy, frames=kind == "frames")
    config, data = parse_config(xml), {"video": "a.mp4", "fps": 25}

    @settings(max_examples=30, suppress_health_check=[HealthCheck.too_slow])
    @given(
        st.lists(st.tuples(st.integers(0, 2), st.integers(1, 50), st.sampled_from(list(taxonomy.labels))), min_size=1)
    )
    def check(steps):
        segments, end = [], 0
        for gap, length, label in steps:
            start, end = end + gap * FRAME_US, end + (gap + length) * FRAME_US
            segments.append(Segment(1, start, end, label))
        task = {"data": data, "annotations": [{"result": Writer(config, taxonomy).results(segments, end, data)}]}
        reader = Reader([config])
        reader.add(Original.of("a.json", json.dumps([task]).encode()))
        stretches = resolve(reader.tasks()[0].annotations[0], end, Fixes()).stretches
        assert [Segment(1, start, end, find_label(text, taxonomy).pk) for start, end, text in stretches] == segments

    check()
