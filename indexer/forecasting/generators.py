"""A generator can draw what it has seen. So it is withdrawn once any of its pictures is hidden or covered."""

from typing import Any

import msgspec

from annotations.models import Project
from annotations.segments import Span, subtract
from annotations.taxonomy.lookup import Taxonomy
from indexer.models import PreviewGenerator
from indexer.privacy.visibility import Visibility
from inference.screening.covers import Cover, without


class Concealed(msgspec.Struct):
    """What one case kept from a model."""

    hidden: list[Span] = []
    covers: dict[int, list[Cover]] = {}  # by part

    @classmethod
    def of(cls, visibility: Visibility) -> "Concealed":
        return cls(visibility.hidden, {span.part: visibility.covers(span) for span in visibility.whole})

    def as_json(self) -> dict[str, Any]:
        return dict(msgspec.json.decode(msgspec.json.encode(self)))

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Concealed":
        return msgspec.convert(stored, cls, str_keys=True)

    def exceeds(self, earlier: "Concealed") -> bool:
        more_covers = (without(covers, earlier.covers.get(part, [])) for part, covers in self.covers.items())
        return bool(subtract(self.hidden, earlier.hidden)) or any(more_covers)


def in_use(project: Project) -> PreviewGenerator | None:
    """The newest, unless it has to be made again."""
    newest = project.preview_generators.first()
    return newest if newest and not is_outdated(newest) else None


def is_outdated(generator: PreviewGenerator) -> bool:
    taxonomy = Taxonomy(generator.project)
    cases = generator.project.cases.filter(pk__in=generator.training_revisions.values("timeline__case"))
    return any(
        Concealed.of(Visibility(case, taxonomy)).exceeds(Concealed.from_json(generator.concealed.get(str(case.pk), {})))
        for case in cases
    )
