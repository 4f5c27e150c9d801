"""Brings a Label Studio project's new and changed tasks through the same steps as an export's."""

import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import mkdtemp

from annotations.errors import Refusal
from annotations.formats.label_studio.config import parse_config
from annotations.formats.label_studio.controls import Wishes
from annotations.formats.label_studio.file_names import match_key
from annotations.formats.label_studio.reading import Original, Reader, Task
from annotations.models import Part
from annotations.taxonomy.lookup import Taxonomy
from indexer.ingest import uploads
from indexer.ingest.choices import Choices
from indexer.ingest.importing import followed_up, raise_if_any_failed, stored_cases
from indexer.ingest.planning import ImportPlan, IncomingPart
from indexer.ingest.storing import EXPECTED_FAILURES, CaseImportReport, store_case
from indexer.label_studio_sync import signatures
from indexer.label_studio_sync.client import OtherHost, Row, Server, Version
from indexer.label_studio_sync.connecting import connection_of, open_server
from indexer.label_studio_sync.jobs import PULL, PullOptions, PullResult
from indexer.media.sources import examine
from indexer.models import Connection, Job, LinkedTask
from indexer.storage import locks
from indexer.storage.failures import explain
from indexer.training import retraining
from inference.errors import VideoError
from inference.progress import Progress, within

# The rest, such as "created 3 minutes ago", would make every pull look like a new export.
_KEPT_OF_ANNOTATIONS = ("id", "result", "completed_by", "was_cancelled", "ground_truth", "updated_at", "lead_time")


@PULL.handles
def run(job: Job, options: PullOptions, progress: Progress) -> PullResult:
    with locks.held(f"pull-{job.project_id}"):
        connection = connection_of(job.project)
        with open_server(connection) as server:
            pull = Pull(job, connection, server)
            stored = stored_cases(job, followed_up(job, pull.store(progress)))
    result = PullResult(stored.cases, stored.labels, stored.levels, **pull.counts)
    raise_if_any_failed(result)
    if options.train:
        retraining.retrain(job.project)
    return result


class Pull:
    def __init__(self, job: Job, connection: Connection, server: Server) -> None:
        self._job, self._connection, self._server = job, connection, server
        self._workspace = uploads.workspace(job)
        connection.title, config = server.project()
        if config != connection.config:  # its frame rate decides what every frame number means
            connection.tasks.exclude(part=None).update(version="")
        connection.config = config
        connection.save(update_fields=["title", "config"])
        # Read before the tasks are, so that an edit made meanwhile is pulled again.
        self._versions = server.versions()
        links = {link.remote_id: link for link in connection.tasks.select_related("part__case")}
        connection.tasks.filter(remote_id__in=links.keys() - self._versions.keys()).delete()
        self._links = {pk: link for pk, link in links.items() if pk in self._versions}
        self._due = [pk for pk, version in self._versions.items() if _is_due(links.get(pk), version)]
        self._ids: dict[Original, int] = {}
        removed = sum(link.removed for link in self._links.values())
        self.counts = {"tasks": len(self._versions), "changed": len(self._due), "removed": removed}

    def store(self, progress: Progress) -> Iterator[CaseImportReport]:
        wishes = Wishes.of(Taxonomy(self._job.project), events=self._connection.events)
        reader = Reader([parse_config(self._connection.config)], wishes=wishes)
        plan = ImportPlan(self._job.project, Choices())
        for number, row in enumerate(self._server.tasks(self._due)):
            progress(0.1 * number / len(self._due), "Reading tasks")
            original = self._original(row)
            try:
                reader.add(original)
            except Refusal as refusal:
                yield CaseImportReport("").failed(refusal)
        for task in reader.tasks():
            try:
                plan.add(self._case_of(task), [], [task])
            except Refusal as refusal:
                yield CaseImportReport("").failed(refusal)
        cases = plan.cases()
        for index, (name, parts) in enumerate(cases.items()):
            share = within(within(progress, 0.1, 1), index / len(cases), (index + 1) / len(cases))
            yield from self._store_case(name, parts, [part for part in parts if not plan.has_video(name, part)], share)

    def _original(self, row: Row) -> Original:
        """Without what Scopeline pushed, which would come back as trusted even if its approval were withdrawn."""
        annotations = [
            {key: each.get(key) for key in _KEPT_OF_ANNOTATIONS}
            for each in row.get("annotations") or []
            if not signatures.is_untouched(each.get("result") or [], self._connection)
        ]
        task = {"id": row["id"], "data": row["data"], "file_upload": row.get("file_upload"), "annotations": annotations}
        original = Original.of(f"task-{row['id']}.json", json.dumps([task], sort_keys=True).encode())
        self._ids[original] = row["id"]
        return original

    def _case_of(self, task: Task) -> str:
        link = self._links.get(self._ids[task.original])
        if link and link.part and link.path == task.path:
            task.name, task.withdrawn = link.part.name, link.annotated and not task.annotations
            return link.part.case.name
        return Choices(case_pattern=self._connection.case_pattern).case_of(task.name, task.path)

    def _store_case(
        self, name: str, parts: list[IncomingPart], without_video: list[IncomingPart], progress: Progress
    ) -> Iterator[CaseImportReport]:
        for part in parts:
            self._check_is_one_file(name, part)
        notes, due_again = [], []
        for index, part in enumerate([] if any(part.problem for part in parts) else without_video):
            try:
                self._fetch(part, within(progress, index / len(without_video), (index + 1) / len(without_video)))
            except VideoError as error:
                notes.append(str(error))
            except OtherHost as refusal:
                due_again.append(part.name)
                notes.append(f"The video {part.name} was skipped: {refusal}")
            except EXPECTED_FAILURES as failure:
                due_again.append(part.name)
                yield CaseImportReport(name).failed(f"{part.name} could not be downloaded. {explain(failure)}")
        job, done = self._job, within(progress, 1, 1)
        report = store_case(job.project, name, parts, job.created_by, Choices(), self._workspace, done)
        report.summary += notes
        if not report.error:
            stored = Part.objects.filter(case=report.id) if report.id else Part.objects.none()
            by_key = {match_key(each): part for part in stored for each in (*part.aliases, part.name)}
            for part in parts:
                for task in part.tasks:
                    self._link(task, by_key.get(match_key(part.name)), part.name in due_again)
        yield report

    def _check_is_one_file(self, case: str, part: IncomingPart) -> None:
        """Recorders give the parts of different operations the same names."""
        ids = [self._ids[task.original] for task in part.tasks]
        others = self._connection.tasks.filter(part__case__name=case, part__name=part.name).exclude(remote_id__in=ids)
        paths = sorted({task.path for task in part.tasks} | set(others.values_list("path", flat=True)))
        if len(paths) > 1:
            part.problem = (
                f"Two tasks have different files named {part.name} ({paths[0]} and {paths[1]}). "
                "Give the connection a case pattern that tells them apart."
            )

    def _fetch(self, part: IncomingPart, progress: Progress) -> None:
        task = part.tasks[0]
        file = Path(mkdtemp(dir=self._workspace), Path(part.name).name)
        self._server.download(
            self._ids[task.original], task.url, file, lambda share: progress(share, f"Downloading {part.name}")
        )
        examine(file)
        part.video = file

    def _link(self, task: Task, part: Part | None, due_again: bool) -> None:
        remote_id = self._ids[task.original]
        updated_at, digest = self._versions[remote_id]
        facts = {
            "part": part,
            "path": task.path,
            "version": "" if due_again else updated_at,
            "digest": digest,
            "annotated": bool(task.annotations),
        }
        LinkedTask.objects.update_or_create(connection=self._connection, remote_id=remote_id, defaults=facts)


def _is_due(link: LinkedTask | None, version: Version) -> bool:
    if not link:
        return True
    is_renamed = link.part is not None and link.digest != version.digest
    return not link.removed and (link.version != version.updated_at or is_renamed)
