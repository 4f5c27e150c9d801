"""Everything that the editor needs to open a case, in one reply."""

from dataclasses import asdict
from typing import Any

import msgspec
from django.urls import reverse

from annotations import events
from annotations.api.base import PersonSerializer
from annotations.api.cases import PartSerializer
from annotations.api.events import EventTypeSerializer
from annotations.api.labels import serialize_labels
from annotations.api.projects import MemberSerializer
from annotations.api.review import ReviewSerializer, review_state
from annotations.api.revisions import RevisionSerializer
from annotations.models import Case, Part, User
from annotations.reading_work import shown_revision
from annotations.taxonomy.lookup import Taxonomy
from indexer.jobs.api import JobSerializer
from indexer.media.jobs import PLAYBACK
from indexer.media.pieces import Pieces
from indexer.media.playback import Playback
from indexer.models import Job, Prelabel
from indexer.prelabelling.versions import latest_prelabel
from indexer.storage import files


def workspace(case: Case, user: User) -> dict[str, Any]:
    # Jobs come first: once one is seen to have ended, what it made is sure to be in the rest.
    jobs = JobSerializer(case.jobs.filter(state__in=Job.UNFINISHED), many=True).data
    case.refresh_from_db(fields=["status", "current_revision"])
    project, prelabel = case.project, latest_prelabel(case)
    revision = RevisionSerializer(shown).data if (shown := shown_revision(case, user)) else None
    taxonomy = Taxonomy(project)
    converting = any(job["kind"] == PLAYBACK.name for job in jobs)
    return {
        "case": {"id": case.pk, "name": str(case)},
        "project": {
            "id": project.pk,
            "name": project.name,
            "levels": taxonomy.levels,
            "detects_out_of_body": project.detects_out_of_body,
        },
        "me": PersonSerializer(user).data,
        "members": MemberSerializer(project.memberships.select_related("user"), many=True).data,
        "labels": serialize_labels(taxonomy),
        "merged_labels": taxonomy.merged,
        "event_types": EventTypeSerializer(list(taxonomy.event_types.values()), many=True).data,
        "detected_out_of_body": msgspec.to_builtins(case.layout().fit(events.detected(case))),
        "parts": [_part(part, converting) for part in case.parts.select_related("video")],
        "revision": revision,
        "review": ReviewSerializer(review_state(case, user)).data,
        "guidance": _guidance(prelabel) if prelabel else None,
        "jobs": jobs,
    }


def _guidance(prelabel: Prelabel) -> dict[str, Any]:
    """An imported model does not say how many cases it learned from."""
    return {"unfamiliar": prelabel.unfamiliar, "model": str(prelabel.model), "cases": prelabel.model.case_count or None}


def _part(part: Part, converting: bool) -> dict[str, Any]:
    found = {"frame_rate": None, "video_url": None, "video_state": "missing", "video_fault": "", "thumbnails": None}
    media: dict[str, Any] = {"piece_us": None}
    if hasattr(part, "video"):
        playback = Playback(part.video)
        media |= {"frame_rate": playback.info.frame_rate, "video_fault": playback.fault}
        url, pieces = reverse("part-video", args=[part.pk]), Pieces(playback)
        if playback.playable:
            query = "?quick=true" if files.exists(playback.quick_copy) else ""
            media |= {"video_url": url + query, "video_state": "ready"}
        elif pieces.are_on_offer:
            media |= {"video_url": url, "video_state": "preparing", "piece_us": pieces.length_us}
        elif converting:
            media["video_state"] = "preparing"
        if playback.has_thumbnails:
            media["thumbnails"] = {"url": reverse("part-thumbnails", args=[part.pk]), **asdict(playback.sheet)}
    return {**PartSerializer(part).data, **found, **media}
