"""What a column's heading says about its cells."""

import re
import unicodedata
from functools import lru_cache

from annotations.formats.label_studio.config import control_key
from annotations.formats.listings import Unit

TIME_ROLES = ("start", "end", "duration")
SURGEON_HEADINGS = ["surgeon", "surgeonname", "leadsurgeon", "operator"]


def _by_word(**words: str) -> dict[str, str]:
    return {word: meaning for meaning, listed in words.items() for word in listed.split()}


# In order: "ss.msec" is seconds.
_UNITS: dict[Unit, set[str]] = {
    "seconds": {"s", "ss", "sec", "secs", "second", "seconds", "hh", "hms", "tc", "timecode"},
    "milliseconds": {"ms", "msec", "millis", "millisecond", "milliseconds"},
    "minutes": {"min", "mins", "minute", "minutes"},
    "frames": {"frame", "frames"},
}
_MOMENT_WORDS = {"time", "timestamp", "t", "zeit", "temps", "tiempo"}
_FILLERS = {"at", "of", "h", "m", "mm", "ff", "number", "no", "nr", "num", "index", "idx", "id", "stamp", "code"}
_SUBJECTS = {"phase", "step", "task", "action", "segment", "event", "label", "clip", "video", "elapsed"}
_TIMES = _by_word(
    start="start starts begin beginning onset from in first starttime begintime startframe beginn debut début inicio",
    end="end ends stop finish offset to until out last endtime stoptime endframe ende fin",
    duration="duration length dur dauer durée duree duración",
)
# "level" and "tool" are kinds of label column. Those after "video" are Scopeline's own and BORIS's.
_OTHERS = _by_word(
    label="label labels annotation class behavior behaviour name value gesture activity stage",
    tool="tool tools instrument instruments",
    event="event events eventtype eventname adverseevent complication",
    track="tier track layer level control behavioralcategory",
    case="case casename caseid casenumber caseno operation operationid studynumber studyid",
    video="part video videoname videoid videofile file filename recording mediafile mediafilename mediafilepath",
    observation="observationid",
    status="status behaviortype",
    subject="subject",
    modifier="modifiers modifier1 modifier2 modifier3",
    total="totallength totalduration",
    fps="fps fpsframes framerate",
    zero="timeoffsets",
    part_start="partstart",
    part_end="partend",
    confidence="confidence",
    ignore="id index row no channel annotator rater comment comments commentstart commentstop note notes description "
    "remarks score date observationdate",
    surgeon=" ".join(SURGEON_HEADINGS),
)
_LEVEL = re.compile(r"(surgical)?(sub)?(phase|task|step|action)s?(name|label|id|gt)?|(level|label)\d")


@lru_cache(4096)
def role_of(heading: str) -> str:
    """Empty if the heading does not say."""
    key, words = control_key(heading), set(_words(heading))
    if key in _OTHERS or _LEVEL.fullmatch(key):
        return _OTHERS.get(key, "level")
    is_moment = bool(words & _MOMENT_WORDS or unit_of(heading))
    rest = words.difference(_MOMENT_WORDS, _FILLERS, _SUBJECTS, *_UNITS.values())
    if len(rest) > 1 or unit_of(heading):
        rest.discard("in")
    if not rest:
        return "start" if is_moment else ""
    return _TIMES.get(rest.pop(), "") if len(rest) == 1 else ""


def unit_of(heading: str) -> Unit | None:
    words = {*_words(heading), *re.findall(r"frame$", control_key(heading))}
    return next((unit for unit, names in _UNITS.items() if words & names), None)


def _words(heading: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", heading))
    return re.findall(r"[^\W_]+", spaced.casefold())
