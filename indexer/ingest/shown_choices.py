"""Someone who sees parts and cases by number answers an import's questions by number too."""

from functools import cache

import msgspec

from annotations import viewer
from annotations.errors import Refusal
from annotations.models import Part, Project
from indexer.ingest.choices import Choices
from indexer.jobs.mentions import mentioned, replacing, rewritten


def with_true_names(choices: Choices, project: Project) -> Choices:
    if viewer.sees_file_names(project.pk):
        return choices
    given = msgspec.to_builtins(choices)
    true_names = mentioned({shown: name for name, shown in project.stand_ins().items()}, given)
    if twin := project.cases.filter(name__in=true_names).first():
        raise Refusal(f"Two cases are shown as “{twin.name}”. Ask an admin to add these files.")
    choices = Choices.load(rewritten(given, replacing(true_names)))

    @cache
    def file_names(case: str) -> dict[str, str]:
        parts = Part.objects.filter(case__project=project, case__name=case).select_related("case")
        return {str(part): part.name for part in parts}

    def file_name(case: str, shown: str) -> str:
        return file_names(case).get(shown, shown)

    return msgspec.structs.replace(
        choices,
        replace=file_name(choices.case, choices.replace),
        order={case: [file_name(case, name) for name in names] for case, names in choices.order.items()},
        matches={key: file_name(key.rpartition("/")[0] or choices.case, name) for key, name in choices.matches.items()},
    )
