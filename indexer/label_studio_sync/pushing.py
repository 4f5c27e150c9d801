"""Sends pre-labels as predictions and approved timelines as annotations, to the tasks that were pulled."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from annotations import timelines
from annotations.formats.label_studio.clocks import lead_us
from annotations.formats.label_studio.config import parse_config
from annotations.formats.label_studio.file_names import media_url, source_path
from annotations.formats.label_studio.writing import Result, Writer
from annotations.models import Part, Revision, Status
from annotations.segments import Layout
from annotations.taxonomy.lookup import Taxonomy
from indexer.jobs.kinds import Options
from indexer.jobs.queue import enqueue
from indexer.label_studio_sync import signatures
from indexer.label_studio_sync.connecting import connection_of, open_server
from indexer.label_studio_sync.jobs import PUSH, PushResult
from indexer.models import Connection, Job, LinkedTask, ModelVersion, Prelabel
from indexer.prelabelling.versions import latest_prelabel
from indexer.storage import locks
from inference.progress import Progress

if TYPE_CHECKING:
    from indexer.label_studio_sync.client import Row, Server


class TimelineResults:
    """Timelines in the terms of one labelling config."""

    def __init__(self, connection: Connection, config: str) -> None:
        self._taxonomy = Taxonomy(connection.project)
        self.writer = Writer(parse_config(config), self._taxonomy, connection.events)

    def of(self, revision: Revision, part: Part, data: Mapping[str, Any]) -> list[Result]:
        content = timelines.read(revision, Layout({part.pk: part.duration_us}), self._taxonomy)
        lead = lead_us(part, source_path(media_url(data)))
        return self.writer.results(content.segments, part.duration_us, data, lead, content.events)

    def prediction(self, prelabel: Prelabel, part: Part, data: Mapping[str, Any]) -> dict[str, Any] | None:
        """None rather than an empty one, after which Label Studio would never ask again."""
        result = self.of(prelabel.revision, part, data)
        facts = {"score": prelabel.confidence, "model_version": model_version(prelabel.model)}
        return {"result": result, **facts} if result else None


def model_version(model: ModelVersion | None) -> str:
    return f"scopeline-{model.number if model else 'untrained'}"


@PUSH.handles
def run(job: Job, options: Options, progress: Progress) -> PushResult:
    """With a case, only that case's pre-label. Each task is compared with the server's, so running twice is safe."""
    connection, sent = connection_of(job.project), Counter[str]()
    linked = connection.tasks.filter(part__case=job.case) if job.case else connection.tasks.all()
    parts = {link.remote_id: link.part for link in linked.select_related("part__case") if link.part}
    with locks.held(f"push-{job.project_id}"), open_server(connection) as server:
        results = TimelineResults(connection, server.project()[1])
        for number, task in enumerate(server.tasks(list(parts))):
            part = parts[task["id"]]
            progress(number / len(parts), f"Sending {part.case}")
            if (prelabel := latest_prelabel(part.case)) and (ours := results.prediction(prelabel, part, task["data"])):
                sent["predictions"] += _push_prediction(server, task, ours)
            if not job.case and part.case.status == Status.APPROVED and part.case.current_revision:
                approved = results.of(part.case.current_revision, part, task["data"])
                sent["annotations"] += _push_annotation(server, task, approved, connection)
    unlinked = job.project.cases.filter(status__in=[Status.PRELABELLED, Status.APPROVED], parts__linked_tasks=None)
    notes = {
        "The labelling config lacks these labels, so Label Studio shows them in grey": results.writer.missing,
        "The labelling config has no label for these events, so they were not sent": results.writer.unwritten,
        "These cases have parts that no pulled task stands for": set() if job.case else set(map(str, unlinked)),
    }
    return PushResult(
        predictions=sent["predictions"],
        annotations=sent["annotations"],
        notes=[f"{text}: {', '.join(sorted(names)[:20])}." for text, names in notes.items() if names],
    )


def after_prelabel(job: Job) -> None:
    """The ML backend answers "not yet" while a case is being pre-labelled, and so owes Label Studio the result."""
    if LinkedTask.objects.filter(part__case=job.case).exclude(connection__backend_digest="").exists():
        enqueue(PUSH, job.project, Options(), case=job.case)


def _push_prediction(server: "Server", task: "Row", ours: "Row") -> bool:
    theirs = [each for each in task.get("predictions") or [] if each.get("model_version") == ours["model_version"]]
    if any(signatures.content(each.get("result") or []) == signatures.content(ours["result"]) for each in theirs):
        return False
    server.save_prediction(task["id"], ours, replacing=theirs[0]["id"] if theirs else None)
    return True


def _push_annotation(server: "Server", task: "Row", ours: list[Result], connection: Connection) -> bool:
    """An earlier push is replaced, unless someone has edited it there."""
    theirs = {each["id"]: each.get("result") or [] for each in task.get("annotations") or []}
    if not ours or any(signatures.began_as(results, ours, connection) for results in theirs.values()):
        return False
    earlier = next((pk for pk, results in theirs.items() if signatures.is_untouched(results, connection)), None)
    server.save_annotation(task["id"], signatures.signed(ours, connection), replacing=earlier)
    return True
