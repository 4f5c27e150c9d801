"""Everything that one import was given: found, read and planned, but not yet stored."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from typing import Any

from annotations.errors import Refusal
from annotations.formats import workbooks
from annotations.formats.label_studio.config import MAX_CONFIG_BYTES, Config, parse_config
from annotations.formats.label_studio.controls import Wishes
from annotations.formats.label_studio.reading import Original, Reader, Task
from annotations.formats.label_studio.shapes import NotAnExport
from annotations.formats.listings import Listing, NotLabels, Unclear
from annotations.models import Role
from annotations.taxonomy.lookup import Taxonomy
from indexer.ingest import archives, folders, uploads
from indexer.ingest.choices import without_options
from indexer.ingest.discovery import File, Source, find_files, folder_of, sort_into_sources, why_stray
from indexer.ingest.jobs import ImportOptions
from indexer.ingest.label_files import LabelFiles
from indexer.ingest.planning import UNPLACED, ImportPlan, tidy
from indexer.ingest.storing import EXPECTED_FAILURES, CaseImportReport, store_case
from indexer.ingest.studies import Studies
from indexer.ingest.unused import Unused
from indexer.models import Job
from inference.progress import Progress, within

READING_SHARE = 0.2


class ImportBatch:
    def __init__(self, job: Job, options: ImportOptions, progress: Progress) -> None:
        self.job, self.choices, self._progress = job, options.choices, progress
        self._workspace = workspace = uploads.workspace(job)
        self.unused = unused = Unused()
        given = _given_files(job, options, workspace, progress, unused)
        self._studies = studies = Studies(job.project, workspace, progress)
        self.files = studies.unwrap(list(archives.unpacked(given, workspace, progress, unused)), unused)
        self.failures: list[CaseImportReport] = studies.failures
        self._notes: dict[str, list[str]] = defaultdict(list)
        self._task_names: set[str] = set()
        self._taxonomy, self.label_files = Taxonomy(job.project), LabelFiles(job.project, self.choices.reading)
        self.listings: dict[str, list[Listing]] = defaultdict(list)
        left_out = set(self.choices.left_out)
        sources = sort_into_sources(file for file in self.files if file.id not in left_out)
        if self.choices.case and sum(bool(source.of("video")) for source in sources if source.case) > 1:
            raise Refusal("One case name was given, but these files are in several case folders or DICOM studies.")
        plan, case_folders = ImportPlan(job.project, self.choices), dict[str, PurePath | None]()
        for index, source in enumerate(sources):
            progress(READING_SHARE * index / len(sources), f"Reading {source.case or 'the files'}")
            notes: list[str] = []
            try:
                videos, (tasks, tables) = [file.path for file in source.of("video")], self._read(source, notes)
                if source.case and (videos or tasks or tables) and not self.choices.names_cases:
                    first = case_folders.setdefault(source.case, source.folder)
                    if first != source.folder:
                        raise Refusal(f"{first} and {source.folder} would be the same case. Rename one.")
                self._plan(plan, source, tasks, tables, notes)
            except EXPECTED_FAILURES as failure:
                self.failures.append(CaseImportReport(source.case or source.files[0].path.name).failed(failure))
        used_configs = {file for source in sources if source.of("export") for file in source.configs}
        for file in (file for source in sources for file in source.of("config") if file not in used_configs):
            unused.add(file.name, "a labelling config is used only with an export.")
        self.cases = plan.cases(doubt_near_names=True)
        self.cases |= {case: [] for case in self.listings if case not in self.cases}
        self._task_names.update(part.name for parts in self.cases.values() for part in parts if part.is_stored)
        # The dry run's keys are ids, which hold a slash. After a failure, the task may be in what was not read.
        unknown = [
            name
            for name, video in self.choices.matches.items()
            if "/" not in name and name not in self._task_names and not plan.is_matched(name, video)
        ]
        if unknown and not self.failures:
            known = ", ".join(sorted(self._task_names)[:5]) or "none"
            raise Refusal(f"No task's video is named {unknown[0]}. The names include: {known}.")

    def store(self, *, dry_run: bool = False) -> Iterator[CaseImportReport]:
        """One case's failure stops no other."""
        if not self.cases and not self.failures:
            yield CaseImportReport("").failed("There are no videos and no labels among these files.")
        progress = within(self._progress, READING_SHARE, 1)
        for index, (name, parts) in enumerate(self.cases.items()):
            share = within(progress, index / len(self.cases), (index + 1) / len(self.cases))
            report = store_case(
                self.job.project,
                name,
                parts,
                self.job.created_by,
                self.choices,
                self._workspace,
                share,
                listings=self.listings.get(name, ()),
                operations=self._studies.operations_of(parts),
                dry_run=dry_run,
            )
            report.summary += self._notes[name]
            yield report
        yield from self.failures

    def _plan(
        self, plan: ImportPlan, source: Source, tasks: list[Task], tables: list[list[Listing]], notes: list[str]
    ) -> None:
        cases = plan.add(source.case, [file.path for file in source.of("video")], tasks)
        for case in cases:
            self._notes[case] += notes
        if not tables or UNPLACED in cases:  # the answer to that question may be the tables' too
            return
        # A table is of the case that the files beside it make, if they make just one.
        beside = min(cases) if len(cases) == 1 and (source.case or source.of("video")) else ""
        home, is_sure = tidy(self.choices.case) or beside or tidy(source.case), bool(self.choices.case or beside)
        try:
            found = list(plan.case_finder().sort(tables, home, is_sure=is_sure))
        except Refusal as refusal:
            if not plan.hold_back(cases, str(refusal)):
                raise
            return
        for case, listing in found:
            if case:
                self.listings[tidy(case)].append(listing)
            elif (note := f"{listing.original.name} also lists other cases, which were left out.") not in self._notes[
                home
            ]:
                self._notes[home].append(note)

    def _read(self, source: Source, notes: list[str]) -> tuple[list[Task], list[list[Listing]]]:
        """The tasks of its exports, and the listings of each of its other files."""
        exports, author = source.of("export"), self.job.created_by
        configs = list(_configs(source.configs, self.unused)) if exports else []
        originals = {file: Original.read(file.path) for file in exports}
        said = self._reading(originals.values(), notes)
        wishes = Wishes.of(self._taxonomy, said.get("levels", ()), said.get("events", ()))
        reader, unread = Reader(configs, said.get("frame_rate"), wishes), dict[File, str]()
        for file, original in originals.items():
            try:
                if file.path.suffix.lower() in (".eaf", *workbooks.SUFFIXES):
                    raise NotAnExport
                reader.add(original)
            except NotAnExport as refusal:
                unread[file] = str(refusal)
        tasks, tables = reader.tasks(), list[list[Listing]]()
        for file in [file for file in unread if file.path.suffix.lower() not in (".json", "")]:
            try:
                tables.append(self.label_files.read(originals[file]))
                del unread[file]
            except (NotLabels, Unclear) as refusal:
                if isinstance(refusal, Unclear) and not tasks:
                    raise
                unread[file] = str(refusal)
        if (tasks or tables) and author and not self.job.project.grants(author, Role.ADMIN):
            raise Refusal(uploads.ADMINS_ONLY)
        self._task_names.update(task.name for task in tasks)
        self._task_names.update(video for table in tables for listing in table for video in listing.videos)
        if not (tasks or tables) and (meant := next((file for file in unread if self._was_meant(file, source)), None)):
            way_out = " To add the videos without labels, leave this file out." if source.of("video") else ""
            raise Refusal(unread[meant] + way_out)
        for file, why in unread.items():
            why = why.removeprefix(f"{file.path.name}: ")
            self.unused.add(file.name, without_options(why) if author else why)
        notes += reader.notes
        return tasks, tables

    def _reading(self, originals: Iterable[Original], notes: list[str]) -> dict[str, Any]:
        """An export that was imported before is read as it was then, unless the user says otherwise."""
        known = self.job.project.source_exports.filter(sha256__in=[each.sha256 for each in originals]).order_by("pk")
        answers = [each for each in known.values_list("read_as", flat=True) if "layout" not in each]  # not a table's
        earlier = {name: said for each in answers for name, said in each.items()}
        for name in sorted(earlier.keys() & {"frame_rate", "levels", "events"} - self.choices.reading.keys()):
            notes.append(f"This export was read with the same {name.replace('_', ' ')} as at its last import.")
        return earlier | self.choices.reading

    def _was_meant(self, file: File, source: Source) -> bool:
        """Whether a file stands where labels are missing. Other documents may lie among cases and videos."""
        if file.path.suffix.lower() == ".json":
            return bool(source.case or not source.folder or not self._task_names)
        return not source.folder and not source.of("video")


def _given_files(job: Job, options: ImportOptions, workspace: Path, progress: Progress, unused: Unused) -> list[File]:
    for name in map(PurePath, options.withheld):
        unused.add(name, uploads.why_withheld(name))
    files = find_files(map(Path, options.paths), unused)
    if job.created_by:  # whoever runs a command can read the disk anyway
        folders.require_allowed(job.project, [file.path for file in files])
    given = uploads.complete(job.project, options.uploads)
    files += [File(uploads.received(each, workspace, progress), folder_of(PurePath(each.name))) for each in given]
    for file in (file for file in files if not file.kind):  # an upload that might have been DICOM
        unused.add(file.name, why_stray(PurePath(file.path.name)))
    return [file for file in files if file.kind]


def _configs(files: list[File], unused: Unused) -> Iterator[Config]:
    for file in files:
        with file.path.open("rb") as stream:
            try:
                yield parse_config(stream.read(MAX_CONFIG_BYTES))
            except Refusal as refusal:
                unused.add(file.name, str(refusal))
