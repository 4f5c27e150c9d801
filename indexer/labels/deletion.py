"""Deleting labels that nothing refers to."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import F

from annotations.errors import Refusal
from annotations.models import Project, Timeline
from annotations.taxonomy import definitions
from annotations.taxonomy.editing import labels_named, lock_taxonomy
from annotations.taxonomy.paths import parse_path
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
    for definition in definitions.under(project, parse_path(text)):
        definition.delete()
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
    timelines = Timeline.with_private.filter(case__project=project).order_by(F("private_to").asc(nulls_first=True))
    for used, case, reader in timelines.values_list("label_ids", "case__name", "private_to"):
        user = "a blind reading" if reader else f"the history of {case}"
        yield from ((label_id, user) for label_id in used if label_id in ids)
