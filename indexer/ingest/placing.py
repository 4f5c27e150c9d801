"""Gives each incoming video and task its part in a case, whether that is stored already or new."""

from collections import defaultdict

from natsort import natsorted

from annotations.errors import Refusal
from annotations.formats.label_studio import clocks
from annotations.formats.label_studio.file_names import match_key
from annotations.formats.label_studio.reading import Task
from annotations.models import Case, Part, Project
from annotations.segments import SECOND, clock
from indexer.ingest import parts as case_parts
from indexer.ingest import replacing
from indexer.ingest.choices import Choices
from indexer.ingest.placing_listings import STAND_IN, numbered
from indexer.ingest.planning import IncomingPart
from indexer.media.sources import completes, damage_note, fault
from indexer.models import Video
from inference.video.probing import VideoInfo


def unfinished_copies(video: Video, name: str, project: Project, case: str) -> set[str]:
    """The hashes of the case's videos of this name that are only the beginning of this one."""
    stored = Video.objects.filter(part__case__project=project, part__case__name=case).select_related("part")
    return {each.sha256 for each in stored if match_key(each.part.name) == match_key(name) and completes(video, each)}


def store_parts(
    case: Case,
    earlier: list[Part],
    incoming: list[IncomingPart],
    videos: dict[str, Video],
    unfinished: set[str],
    choices: Choices,
    notes: list[str],
) -> dict[Part, list[Task]]:
    parts = _by_name(earlier, incoming, videos)
    tasks: dict[Part, list[Task]] = defaultdict(list)
    for each in sorted(incoming, key=lambda each: bool(each.match)):
        key, video = match_key(each.match or each.name), videos.get(each.name)
        if each.match and key not in parts:
            raise Refusal(f"{case} has no part named {each.match}.")
        if video and key not in parts and not each.tasks and (home := _part_that_plays(video, earlier)):
            notes.append(f"{each.name} is the video of {home} already.")
            continue
        part = parts.get(key) or Part(case=case, name=each.name, position=len(parts), duration_us=0)
        part.name = each.name if part.name == STAND_IN else part.name
        if each.is_moved:
            part.moved_from = each.id
            notes.append(f"{each.name} goes to this case, as was said in a preview.")
        # A replacement's name is no alias: if it is the wrong file, the name is another part's.
        if each.match and not video and each.name not in part.aliases:
            part.aliases.append(each.name)
            notes.append(f"{each.name} was matched to {part.name}.")
        if video:
            was_us = part.duration_us
            notes += _store_video(part, each.name, video, unfinished, is_replacement=bool(choices.replace))
            if damage := damage_note(VideoInfo(**video.info)):
                notes.append(f"{part.name}: {damage}")
            if was_us and not each.tasks and part.duration_us < was_us - SECOND:
                notes.append(
                    f"{part.name} now ends at {clock(part.duration_us)}. Any labels after that are kept, but hidden."
                )
        elif not hasattr(part, "video"):
            part.duration_us = max(part.duration_us, _labelled_length(each.tasks))
            if not part.duration_us:
                notes.append(f"{each.name} has neither labels nor a video, so it was left out.")
                continue
        part.save()
        parts[key] = part
        if each.tasks:
            tasks[part] += each.tasks
    return tasks


def _by_name(earlier: list[Part], incoming: list[IncomingPart], videos: dict[str, Video]) -> dict[str, Part]:
    """The stored parts, by the key of each name that is to lead to them."""
    arriving = {match_key(name): video.sha256 for name, video in videos.items()}
    for part in (part for part in earlier if hasattr(part, "video")):
        # A name was only lent to this part if another video now arrives under it.
        sha256 = part.video.sha256
        if lent := {alias for alias in part.aliases if arriving.get(match_key(alias), sha256) != sha256}:
            part.aliases = [alias for alias in part.aliases if alias not in lent]
            part.save(update_fields=["aliases"])
    parts = {match_key(alias): part for part in earlier for alias in part.aliases}
    parts |= {match_key(part.name): part for part in earlier}
    if [part.name for part in earlier] == [STAND_IN] and incoming and not hasattr(earlier[0], "video"):
        parts[match_key(natsorted(videos or [each.name for each in incoming])[0])] = earlier[0]
    for each in incoming:
        # Scopeline's own export gives an annotator only the parts' numbers.
        if each.tasks and each.tasks[0].case and not each.video and (own := numbered(each.name, earlier)):
            parts.setdefault(match_key(each.name), own)
        # Labels that came first get the video that they are matched to, and do not stay behind as a second part.
        if match_key(each.match) in arriving and not each.video and match_key(each.name) in parts:
            parts.setdefault(match_key(each.match), parts[match_key(each.name)])
    return parts


def _part_that_plays(video: Video, parts: list[Part]) -> Part | None:
    same = (part for part in parts if hasattr(part, "video") and part.video.facts == video.facts)
    return next(same, None)


def _store_video(part: Part, name: str, video: Video, unfinished: set[str], *, is_replacement: bool) -> list[str]:
    """Returns what the user should know."""
    known, notes, labelled_as = getattr(part, "video", None), [], part.name
    if not known:
        had_labels, part.name = part.pk is not None, part.name if is_replacement else name
        case_parts.attach(part, video)
        if had_labels:
            notes += clocks.align_imports(part, labelled_as)
    elif known.sha256 == video.sha256:
        if known.location == video.location or fault(known):
            case_parts.attach(part, video)
        if is_replacement:
            notes.append(f"{part} has this very video already.")
    elif known.sha256 in unfinished:
        replacing.supersede(part, video)
        notes.append(f"{part} was unfinished when it was first added. It now lasts {clock(part.duration_us)}.")
    elif is_replacement:
        notes += replacing.differences(part, name, video)
        replacing.replace(part, video)
    else:
        raise Refusal(
            f"{part.case} already has a different video named {part.name}. If this is another operation, give it "
            "another case name. To replace that video, use the case's Parts page."
        )
    return notes


def _labelled_length(tasks: list[Task]) -> int:
    annotations = [annotation for task in tasks for annotation in task.annotations]
    stated = max((annotation.length_us for annotation in annotations), default=0)
    return stated or max((annotation.labelled_us for annotation in annotations), default=0)
