"""Brings every shape in which Label Studio writes tasks to that of its full JSON export."""

from collections.abc import Iterator
from typing import Any

import msgspec

from annotations.errors import Refusal
from annotations.formats.label_studio import limits, schema, tables
from annotations.formats.label_studio.config import control_key
from annotations.formats.spreadsheets import decoded

# A flat row does not say what kind a result is, but the key that holds its labels does.
_KINDS = ("timeserieslabels", "paragraphlabels", "hypertextlabels", "timelinelabels", "taxonomy", "choices")
_NOT_TASKS = "this is not a Label Studio export: it holds something other than tasks."


class NotAnExport(Refusal):
    """Some other file, as opposed to an export that is broken."""


class _Page(msgspec.Struct):
    """A reply of the API, if it has tasks."""

    tasks: msgspec.Raw = msgspec.Raw()


def parse(content: bytes) -> Iterator[schema.RawTask]:
    """One at a time: as dictionaries, a large export takes many times its size."""
    if not (text := decoded(content).strip()):
        raise NotAnExport("this is not a Label Studio export: it is empty, or is not text.")
    try:
        if header := tables.find_header(text):
            yield from map(_flat_task, tables.rows(text, header))
        elif text.startswith(("[", "{")) or '"annotation' in text:
            yield from map(_task, _json_rows(text))
        else:
            raise NotAnExport("this is not a Label Studio export: it is neither JSON nor a table with annotation_id.")
    except msgspec.ValidationError as error:
        raise Refusal(f"this is not a Label Studio export that can be read ({error}).") from error
    except (msgspec.DecodeError, RecursionError) as error:
        raise Refusal(f"this is not valid JSON ({error}).") from error


def _json_rows(text: str) -> Iterator[Any]:
    if not text.startswith("["):
        page = str(msgspec.json.decode(text, type=_Page).tasks, "utf-8")
        text = page if page.startswith("[") else f"[{text}]"
    _require_list_of_tasks(text)
    for row in msgspec.json.decode(text, type=list[msgspec.Raw]):
        limits.task_values().take(limits.count_values(str(row, "utf-8")))
        yield msgspec.json.decode(row)


def _require_list_of_tasks(text: str) -> None:
    """Looks only at each row's keys, and stops at the first that is no task or is one too many."""
    tasks = limits.Allowance(limits.MAX_TASKS, "tasks")

    class Row(msgspec.Struct):
        data: msgspec.Raw = msgspec.Raw()
        task: msgspec.Raw = msgspec.Raw()
        annotation_id: msgspec.Raw = msgspec.Raw()
        annotator: msgspec.Raw = msgspec.Raw()

        def __post_init__(self) -> None:
            if not any(msgspec.structs.astuple(self)):
                raise NotAnExport(_NOT_TASKS)
            tasks.take()

    try:
        rows = msgspec.json.decode(text, type=list[Row])
    except msgspec.ValidationError as error:
        raise NotAnExport(_NOT_TASKS) from error
    if not rows:
        raise NotAnExport("this is not a Label Studio export, or is an empty one: it has no tasks.")


def _task(row: Any) -> schema.RawTask:
    match row:
        case {"task": {"data": dict()} as task, "result": _}:  # target storage
            return msgspec.convert({**task, "annotations": [row]}, schema.RawTask, strict=False)
        case {"data": dict(), "annotations": _} | {"data": dict(), "completions": _} | {"data": dict(), "id": _}:
            return msgspec.convert(row, schema.RawTask, strict=False)
        case {"annotation_id": _} | {"annotator": _}:
            return _flat_task(row)
    raise NotAnExport(_NOT_TASKS)


def _flat_task(row: dict[str, Any]) -> schema.RawTask:
    """A row is one annotation: the task's data, a list of regions for each control, and a few facts."""
    data, results = {}, []
    for name, cell in row.items():
        if isinstance(cell, list) and (regions := list(filter(_is_region, cell))):
            results += [{"from_name": name, "type": _kind(region), "value": region} for region in regions]
            cell = [each for each in cell if not _is_region(each)]
        data[name] = cell
    facts = {control_key(name): cell for name, cell in row.items()}
    annotation = {
        "result": results,
        "id": _number(facts.get("annotationid")),
        "completed_by": _number(facts.get("annotator")) or str(facts.get("annotator") or ""),
        "updated_at": str(facts.get("updatedat") or ""),
    }
    task = {"data": data, "id": _number(facts.get("id")), "annotations": [annotation], "flattened": True}
    return msgspec.convert(task, schema.RawTask, strict=False)


def _is_region(value: Any) -> bool:
    return isinstance(value, dict) and ("start" in value or "ranges" in value)


def _kind(region: dict[str, Any]) -> str:
    return next((kind for kind in _KINDS if kind in region), "timelinelabels" if "ranges" in region else "labels")


def _number(cell: Any) -> int | None:
    try:
        return msgspec.convert(cell, int, strict=False)
    except msgspec.ValidationError:
        return None
