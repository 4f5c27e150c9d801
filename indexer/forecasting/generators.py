"""A generator can draw what it has seen. So it is withdrawn once any of its pictures is hidden or covered.

A collage generator holds real frames, so it also goes with any case that it took them from.
"""

from typing import Any

import msgspec
from django.db.models import F

from annotations.models import Project
from annotations.segments import Span, subtract
from annotations.taxonomy.lookup import Taxonomy
from indexer.models import PreviewGenerator
from indexer.privacy.visibility import Visibility
from inference.screening.covers import Cover, without

PICTURE_SCORES = {
    "clip_score": "CLIPScore",
    "r_precision": "R-precision",
    "psnr": "PSNR",
    "ssim": "SSIM",
    "ms_ssim": "MS-SSIM",
    "lpips": "LPIPS",
    "fid": "FID",
    "kid": "KID",
}


class Concealed(msgspec.Struct):
    """What one case kept from a model."""

    hidden: list[Span] = []
    covers: dict[int, list[Cover]] = {}  # by part
    videos: list[str] = []  # their hashes; `hidden` and `covers` say nothing about any other

    @classmethod
    def of(cls, visibility: Visibility) -> "Concealed":
        covers = {span.part: visibility.covers(span) for span in visibility.whole}
        return cls(visibility.hidden, covers, [playback.video.sha256 for playback in visibility.playbacks.values()])

    def as_json(self) -> dict[str, Any]:
        return dict(msgspec.json.decode(msgspec.json.encode(self)))

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Concealed":
        return msgspec.convert(stored, cls, str_keys=True)

    def exceeds(self, earlier: "Concealed") -> bool:
        more_covers = (without(covers, earlier.covers.get(part, [])) for part, covers in self.covers.items())
        replaced = set(earlier.videos) - set(self.videos)
        return bool(subtract(self.hidden, earlier.hidden) or replaced) or any(more_covers)


def in_use(project: Project) -> PreviewGenerator | None:
    """The newest, unless it has to be made again."""
    newest = project.preview_generators.first()
    return newest if newest and not is_superseded(newest) and not is_outdated(newest) else None


def is_superseded(generator: PreviewGenerator) -> bool:
    """A collage is quick to make, so each training's cases get a new one."""
    if generator.kind == PreviewGenerator.Kind.COLLAGE:
        return generator.project.forecasters.filter(active=True, created_at__gt=generator.created_at).exists()
    return not generator.base


def picture_scores(scores: dict[str, Any]) -> dict[str, Any]:
    """A generator's, as a table. Each cell has the previews' score, and that of repeating the current frame."""
    rows = {f"After {seconds} s": row for seconds, row in scores.get("horizons", {}).items()}
    rows = ({"The next label": scores["next_change"]} if "next_change" in scores else {}) | rows
    names = [name for name in PICTURE_SCORES if any(name in row["previews"] for row in rows.values())]
    cells = {
        title: [(row["previews"].get(name), row["repeated_frame"].get(name)) for name in names]
        for title, row in rows.items()
    }
    return {"titles": [PICTURE_SCORES[name] for name in names], "rows": cells}


def is_outdated(generator: PreviewGenerator) -> bool:
    trusted = generator.training_revisions.filter(timeline__case__trusted_revision=F("pk"))
    if generator.kind == PreviewGenerator.Kind.COLLAGE and trusted.count() < len(generator.concealed):
        return True
    taxonomy = Taxonomy(generator.project)
    cases = generator.project.cases.filter(pk__in=generator.training_revisions.values("timeline__case"))
    return any(
        Concealed.of(Visibility(case, taxonomy)).exceeds(Concealed.from_json(generator.concealed.get(str(case.pk), {})))
        for case in cases
    )
