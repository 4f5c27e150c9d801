"""Deleting labels that nothing refers to."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import TextField
from django.db.models.functions import Cast

from annotations.errors import Refusal
from annotations.models import Project, Revision
from annotations.taxonomy.editing import labels_named, lock_taxonomy
from indexer.models import Job, ModelVersion


@transaction.atomic
def delete_labels(project: Project, text: str) -> int:
    """Deletes a label, or a phase or task with everything under it, or else nothing. Returns how many labels went."""
    labels = {label.pk: label for label in labels_named(lock_taxonomy(project), text)}
    list(project.cases.select_for_update().order_by("pk").values("pk"))  # so that no save takes one up meanwhile
    if use := next(_uses(project, set(labels)), None):
        label_id, user = use
        raise Refusal(f"“{labels[label_id]}” cannot be deleted, because {user} refers to it. You can merge it instead.")
    if job := project.jobs.filter(state__in=Job.UNFINISHED).first():
        raise Refusal(f"The job “{job}” may be using these labels. Wait for it to end, or cancel it.")
    project.labels.filter(pk__in=labels).delete()
    return len(labels)


def _uses(project: Project, ids: set[int]) -> Iterator[tuple[int, str]]:
    """Some of these labels that are in use, each with what uses it."""
    for label_id, path in project.labels.filter(alias_of__in=ids).values_list("alias_of", "path"):
        yield label_id, f"the former name “{'.'.join(path)}”"
    for model in (*project.model_versions.all(), *project.forecasters.all()):
        yield from ((label_id, str(model)) for label_id in model.label_ids if label_id in ids)
    for version in ModelVersion.with_deleted.filter(project=project, deleted=True, prelabels__isnull=False).distinct():
        yield from ((label_id, f"a pre-label by {version}") for label_id in version.label_ids if label_id in ids)
    for generator in project.preview_generators.all():
        yield from ((label_id, "a preview generator") for label_id in generator.label_ids if label_id in ids)
    # The database searches the text, because parsing every autosave of a project here would take far longer.
    revisions = Revision.objects.filter(timeline__case__project=project).alias(text=Cast("segment_rows", TextField()))
    if revision := revisions.filter(text__regex=rf"\[\d+, ?\d+, ?\d+, ?({'|'.join(map(str, ids))}),").first():
        user = f"revision {revision.number} of {revision.timeline.case}"
        yield from ((label_id, user) for _, _, _, label_id, *_ in revision.segment_rows if label_id in ids)
