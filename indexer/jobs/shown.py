"""A job as its viewer may see it. Jobs name files freely, for commands and admins; everyone else gets numbers."""

import re
from copy import copy
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from django.db.models import F, Value
from django.db.models.lookups import Contains
from natsort import natsorted

from annotations import viewer
from annotations.formats.label_studio.file_names import VIDEO_SUFFIXES
from annotations.models import Part, Project
from indexer.jobs.kinds import kind_of
from indexer.jobs.mentions import mentioned, replacing, rewritten
from indexer.models import Job

WITHHELD = "Only admins see the details, because they name files."
_VIDEO_NAME = re.compile(rf"({'|'.join(map(re.escape, VIDEO_SUFFIXES))})\b", re.IGNORECASE)
_PATH = re.compile(r"(?<![\w/])/[^\s/]+/")
# As from 1.mp4. It names nobody, and cannot be told from the other numbers in a text.
_SMALL_NUMBER = re.compile(r"\d{1,4}")


def as_shown(job: Job) -> Job:
    """Not to be saved."""
    if viewer.sees_file_names(job.project_id):
        return job
    shown, mask = copy(job), _Mask(job)
    shown.message = mask.message()
    for field in {"options", "result"} - job.get_deferred_fields():
        setattr(shown, field, {} if is_withheld(job) else mask.record(getattr(job, field)))
    return shown


def is_withheld(job: Job) -> bool:
    """An import may name any file or folder, so only someone who uploaded its files knows them all already."""
    kind = kind_of(job)
    if not kind.names_files or viewer.sees_file_names(job.project_id):
        return False
    return kind.admins_only or not viewer.is_user(job.created_by_id) or bool(job.options.get("paths"))


def with_stand_ins(value: Any, project: Project) -> Any:
    """Stored JSON, such as a model's scores, without the private names of cases."""
    names = _stand_ins(project, value)
    return _in_shown_order(rewritten(value, replacing(names))) if names else value


def _in_shown_order(value: Any) -> Any:
    """Cases are stored in the order of their true names, which would tell something of a hidden one."""
    if isinstance(value, list):
        return list(map(_in_shown_order, value))
    if not isinstance(value, dict):
        return value
    found = {key: _in_shown_order(each) for key, each in value.items()}
    if isinstance(cases := found.get("cases"), list):
        found["cases"] = natsorted(cases, key=lambda each: _case_of(each) if isinstance(each, dict) else str(each))
    return found


def _stand_ins(project: Project, value: Any) -> dict[str, str]:
    names = mentioned(project.stand_ins(), value) if value else {}
    return {name: shown for name, shown in names.items() if not _SMALL_NUMBER.fullmatch(name)}


class _Mask:
    """Known files become their parts' numbers. A text that names any other, such as a removed part's, is withheld."""

    def __init__(self, job: Job) -> None:
        self._job = job

    def message(self) -> str:
        job = self._job
        if not job.message:
            return ""
        text = WITHHELD if is_withheld(job) else str(self._masked(job.message, list(self._numbers)))
        if text == WITHHELD or _PATH.search(text):
            return "" if job.unfinished else WITHHELD
        return text

    def record(self, record: dict[str, Any]) -> dict[str, Any]:
        masked: dict[str, Any] = self._masked(record, list(self._numbers))
        if len(self._numbers) > 1 and "cases" in record:  # two cases' parts may have one name and different numbers
            masked["cases"] = [self._masked(each, [_case_of(each)]) for each in record["cases"]]
        return masked if kind_of(self._job).names_files else dict(_in_shown_order(masked))

    def _masked(self, value: Any, cases: list[str]) -> Any:
        numbers = {name: number for case in cases for name, number in self._numbers.get(case, {}).items()}
        replace = replacing(_stand_ins(self._job.project, value) | numbers | {name: name for name in self._own})
        without_own = replacing(dict.fromkeys(self._own, ""))

        def rewrite(text: str) -> str:
            text = replace(text)
            return WITHHELD if _VIDEO_NAME.search(without_own(text)) else text

        return rewritten(value, rewrite)

    @cached_property
    def _numbers(self) -> dict[str, dict[str, str]]:
        """For each case that the job is about, what to say for every name and path of its parts."""
        job, found = self._job, dict[str, dict[str, str]]()
        if kind_of(job).names_files:
            names = [job.options.get("choices", {}).get("case"), *map(_case_of, job.result.get("cases", []))]
            parts = Part.objects.filter(case__project=job.project_id, case__name__in=names)
        elif job.case_id:
            parts = Part.objects.filter(case=job.case_id)
        elif _PATH.search(job.message):  # such as a download's, which may span cases
            parts = Part.objects.filter(
                Contains(Value(job.message), F("video__location")), case__project=job.project_id
            )
        else:
            return found
        for part in parts.select_related("case", "video"):
            paths = [str(part.video.path), part.video.path.name] if hasattr(part, "video") else []
            found.setdefault(part.case.name, {}).update(dict.fromkeys([part.name, *part.aliases, *paths], str(part)))
        return found

    @cached_property
    def _own(self) -> set[str]:
        """The files that the viewer has chosen, until they are imported."""
        job = self._job
        if not kind_of(job).names_files:
            return set()
        uploads = job.project.uploads.filter(pk__in=job.options.get("uploads", [])).values_list("name", flat=True)
        names = [*uploads, *job.options.get("withheld", [])]
        return {*names, *(PurePosixPath(name).name for name in names)} - {""}


def _case_of(report: dict[str, Any]) -> str:
    """An import's report and its dry run's have different keys."""
    return str(report.get("case") or report.get("name") or "")
