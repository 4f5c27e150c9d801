"""How a model, trained or imported, becomes one of a project's versions."""

from annotations.taxonomy.lookup import Taxonomy
from indexer.models import Job, ModelVersion
from indexer.prelabelling import versions
from indexer.prelabelling.new_labels import additions
from indexer.training.comparison import compare
from inference.progress import Progress


def compare_with_active(version: ModelVersion, progress: Progress) -> None:
    if active := versions.active_model(version.project):
        version.comparison = compare(version, active, progress)


def register(version: ModelVersion, job: Job) -> None:
    """Numbers and stores a version. The project must be locked."""
    numbers = ModelVersion.with_deleted.filter(project=version.project).values_list("number", flat=True)
    version.number = (numbers.first() or 0) + 1
    version.save()
    active = versions.active_model(version.project)
    # An admin may have chosen another model while this one was being compared.
    won = active and version.comparison.get("against") == active.number and version.comparison["no_worse"]
    if job.options.get("activate") or not active or won:
        activate_unless_asking(version, job)


def activate_unless_asking(version: ModelVersion, job: Job) -> None:
    """A job with the option `ask` leaves a model that would add labels for an admin to decide on."""
    if not (job.options.get("ask") and additions(version, Taxonomy(version.project))):
        versions.activate(version, job.created_by)
