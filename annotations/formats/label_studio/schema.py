"""The parts of Label Studio's JSON export that Scopeline reads. Other keys are ignored."""

from typing import Any

from msgspec import Struct


class FrameRange(Struct):
    start: float | None = None
    end: float | None = None


class Value(Struct):
    # Other kinds of result put other things under these two keys.
    start: float | str | None = None
    end: float | str | None = None
    ranges: list[FrameRange] | None = None
    labels: list[str] | None = None
    timelinelabels: list[str] | None = None
    choices: list[str] | None = None
    taxonomy: list[list[str]] | None = None
    text: Any = None


class Result(Struct):
    type: str = ""
    id: str | int | None = None
    from_name: str | None = None
    original_length: float | None = None
    value: Value | None = None


class Account(Struct):
    id: int | None = None
    email: str = ""


class RawAnnotation(Struct):
    result: list[Result] | None = None
    id: int | None = None
    completed_by: int | str | Account | None = None
    was_cancelled: bool | None = None
    skipped: bool | None = None  # what old versions call it
    ground_truth: bool | None = None
    updated_at: str | None = None


class RawTask(Struct):
    data: dict[str, Any]
    id: int | None = None
    file_upload: str | int | None = None
    annotations: list[RawAnnotation] | None = None
    completions: list[RawAnnotation] | None = None  # what old versions call them
    flattened: bool = False  # made from a row of JSON-MIN or CSV, whose `data` also holds the results without times
