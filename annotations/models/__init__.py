from annotations.models import lookups
from annotations.models.cases import Case, FormerVideo, Part, SourceExport, Status
from annotations.models.events import Detection, EventType
from annotations.models.labels import Label, Renaming
from annotations.models.library import PackedTimeline, Tag
from annotations.models.projects import Membership, Project, Role, ScopedQuerySet, User
from annotations.models.review import Comment, EditingTime, ReviewEvent
from annotations.models.timelines import Revision, Timeline

__all__ = [
    "Case",
    "Comment",
    "Detection",
    "EditingTime",
    "EventType",
    "FormerVideo",
    "Label",
    "Membership",
    "PackedTimeline",
    "Part",
    "Project",
    "Renaming",
    "ReviewEvent",
    "Revision",
    "Role",
    "ScopedQuerySet",
    "SourceExport",
    "Status",
    "Tag",
    "Timeline",
    "User",
    "lookups",
]
