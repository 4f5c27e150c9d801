"""Files that are small on disk and huge once they are read."""

import json
import tracemalloc
import zipfile

import pytest
from django.core.management import CommandError

from annotations.errors import Refusal
from annotations.formats.label_studio import limits, shapes
from annotations.formats.label_studio.config import parse_config
from annotations.formats.label_studio.reading import Original, Reader
from tests.factories import task, write_case
from tests.indexer.ingest.exports import labels_of, region, task_of, write
from tests.indexer.ingest.test_formats import zipped

MANY = 500_000
EMPTIES = "[" + "{}," * MANY + "{}]"
DATA = '"id":1,"data":{"video":"a.mp4"}'
HEADER = "annotation_id,video,label\n"
BOMBS = {
    "list": (EMPTIES, "something other than tasks"),
    "numbers": ("[" + "0," * MANY + "0]", "something other than tasks"),
    "page": (f'{{"tasks":{EMPTIES}}}', "something other than tasks"),
    "object": (f'{{"images":{EMPTIES}}}', "something other than tasks"),
    "after a task": (f"[{{{DATA}}},{EMPTIES[1:]}", "something other than tasks"),
    "tasks": ("[" + '{"annotator":1},' * MANY + "{}]", "1,000 tasks"),
    "data": (f'[{{"id":1,"data":{{"video":{EMPTIES}}}}}]', "values in one task"),
    "annotations": (f'{{{DATA},"annotations":{EMPTIES}}}', "values in one task"),
    "target storage": (f'{{"task":{{{DATA}}},"result":{EMPTIES}}}', "values in one task"),
    "min": (f'[{{"annotator":1,"label":{EMPTIES}}}]', "values in one task"),
    "spread annotations": (json.dumps([{"data": {"video": "a.mp4"}, "annotations": [{}] * 999}] * 500), "annotations"),
    "spread regions": (json.dumps([task_of([region("l", None, None)] * 500)] * 50), "1,000 regions"),
    "rows": (HEADER + f"{1:200}\n" * 5000, "1,000 tasks"),
    "blank rows": (HEADER + ",\n" * MANY, "10,000 lines"),
    "cells": (HEADER + "," * 2 * MANY, "values in one task"),
    "cells over lines": (HEADER + ('"\n"' + "," * 1000) * 1000, "values in one task"),
    "cell": (f'{HEADER.replace(",", ";")}1;a.mp4;"{EMPTIES}"', "values in one task"),
}


@pytest.mark.parametrize("shape", BOMBS)
def test_reading_stops_at_a_limit_before_it_takes_much_more_than_the_files_size(shape, monkeypatch):
    for name in ("MAX_TASKS", "MAX_ANNOTATIONS", "MAX_REGIONS"):
        monkeypatch.setattr(limits, name, 1000)
    for name in ("MAX_VALUES_PER_TASK", "MAX_TABLE_LINES"):
        monkeypatch.setattr(limits, name, 10_000)
    text, cause = BOMBS[shape]
    original = Original.of("a.json", text.encode())
    tracemalloc.start()
    try:
        with pytest.raises(Refusal, match=cause):
            Reader().add(original)
        assert tracemalloc.get_traced_memory()[1] < 6 * len(text)
    finally:
        tracemalloc.stop()


def test_a_tables_rows_are_counted_before_the_first_becomes_a_task(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TASKS", 3)
    full = HEADER + '1,a.mp4,"two\nlines"\n,,\n' * 3
    assert len(list(shapes.parse(full.encode()))) == 3
    for text in (full + "1,a.mp4,", HEADER + "1\n1\n1\n1"):
        with pytest.raises(Refusal, match="3 tasks"):
            next(shapes.parse(text.encode()))


def test_too_many_controls_are_refused():
    with pytest.raises(Refusal, match="200 controls"):
        parse_config(f"<View>{'<Labels/>' * 201}</View>")
    export = json.dumps([task_of([region(f"c{number}", 0, 1, "A") for number in range(201)])])
    with pytest.raises(Refusal, match="200 controls"):
        Reader().add(Original.of("a.json", export.encode()))


def test_a_zip_that_swells_is_refused_before_it_is_unpacked(scopeline, tmp_path):
    with pytest.raises(CommandError, match=r"a\.zip would unpack to over 300 times its size"):
        scopeline("ingest", zipped(tmp_path / "a.zip", {"a.json": EMPTIES}))


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_whose_stated_sizes_bind_nothing_is_refused(scopeline, tmp_path, method):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", method) as archive:
        archive.writestr("a.json", "[]")
    with pytest.raises(CommandError, match="Unpack it first"):
        scopeline("ingest", tmp_path / "a.zip")


def test_a_large_file_of_other_data_stops_no_case(scopeline, tmp_path):
    folder = write_case(tmp_path / "op", [task("a.mp4", [(0, 1, "A")])])
    write(folder / "kinematics.json", [{"t": 0}] * (limits.MAX_TASKS + 1))
    assert "op/kinematics.json: this is not a Label Studio export" in scopeline("ingest", folder)
    assert labels_of("op") == [(0, 1, "A")]
