from annotations.models import lookups
from annotations.models.cases import Case, FormerVideo, Part, SourceExport, Status
from annotations.models.dealing import Turn
from annotations.models.events import Detection, EventType
from annotations.models.fields import CaseField, FieldValue
from annotations.models.labels import Definition, Example, Label, Renaming
from annotations.models.library import PackedTimeline, Tag
from annotations.models.projects import Audience, Membership, Project, Role, ScopedQuerySet, User, people_of
from annotations.models.readings import Reading
from annotations.models.review import Comment, EditingTime, ReviewEvent
from annotations.models.timelines import Revision, Rows, Timeline

__all__ = [
    "Audience",
    "Case",
    "CaseField",
    "Comment",
    "Definition",
    "Detection",
    "EditingTime",
    "EventType",
    "Example",
    "FieldValue",
    "FormerVideo",
    "Label",
    "Membership",
    "PackedTimeline",
    "Part",
    "Project",
    "Reading",
    "Renaming",
    "ReviewEvent",
    "Revision",
    "Role",
    "Rows",
    "ScopedQuerySet",
    "SourceExport",
    "Status",
    "Tag",
    "Timeline",
    "Turn",
    "User",
    "lookups",
    "people_of",
]
