"""How a model, trained or imported, becomes one of a project's versions."""

from annotations.models import User
from annotations.taxonomy.lookup import Taxonomy
from indexer.models import ModelVersion
from indexer.prelabelling import versions
from indexer.prelabelling.new_labels import additions
from indexer.training.comparison import compare
from inference.progress import Progress


def compare_with_active(version: ModelVersion, progress: Progress) -> None:
    if active := versions.active_model(version.project):
        version.comparison = compare(version, active, progress)


def register(version: ModelVersion, user: User | None, *, activate: bool, ask: bool = False) -> None:
    """Numbers and stores a version, which `activate` puts to use whatever its scores. The project must be locked."""
    numbers = ModelVersion.with_deleted.filter(project=version.project).values_list("number", flat=True)
    version.number = (numbers.first() or 0) + 1
    version.save()
    active = versions.active_model(version.project)
    # An admin may have chosen another model while this one was being compared.
    won = active and version.comparison.get("against") == active.number and version.comparison["no_worse"]
    if activate or not active or won:
        activate_unless_asking(version, user, ask=ask)


def activate_unless_asking(version: ModelVersion, user: User | None, *, ask: bool) -> None:
    """With `ask`, a model that would add labels is left for an admin to decide on."""
    if not (ask and additions(version, Taxonomy(version.project))):
        versions.activate(version, user)
