"""Decides which videos and tasks are the same part, and which parts are the same case. Writes nothing."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from annotations.errors import Refusal
from annotations.formats.label_studio import file_names
from annotations.formats.label_studio.file_names import match_key, may_stand_for
from annotations.formats.label_studio.reading import Task
from annotations.models import Part, Project, Timeline
from indexer.ingest.choices import Choices
from indexer.ingest.discovery import SORTING_FOLDERS
from indexer.ingest.near_names import nearly_match
from indexer.ingest.planning_listings import CaseFinder

UNPLACED = ""  # the case of parts whose case is in question


@dataclass
class IncomingPart:
    name: str
    id: str = ""  # the same whenever these files are planned
    video: Path | None = None
    tasks: list[Task] = field(default_factory=list)
    match: str = ""  # the part that this really is, if that has another name
    candidates: list[str] = field(default_factory=list)  # for a task without a video
    problem: str = ""
    is_stored: bool = False  # labels that came earlier, and may be those of a video that comes now
    is_moved: bool = False  # by the user, to another case than its files suggest
    names_case: bool = False  # its case is named after this file

    def take(self, other: "IncomingPart") -> None:
        if self.video and other.video and self.video != other.video:
            self.problem = f"{self.video.name} and {other.video.name} would be the same part. Leave out or rename one."
        for task in other.tasks:
            for mine in self.tasks:
                if mine.original == task.original and mine.path != task.path and mine.annotations and task.annotations:
                    self.problem = (
                        f"{task.original.name} labels two different files named {task.name} ({mine.path} and "
                        f"{task.path}). If they are of different cases, give a pattern for that (--case-pattern)."
                    )
        if other.video and not self.video:
            self.name, self.video = other.name, other.video
        self.tasks += other.tasks
        self.problem = self.problem or other.problem


class ImportPlan:
    def __init__(self, project: Project, choices: Choices) -> None:
        self._choices = choices
        self._cases: dict[str, dict[str, IncomingPart]] = defaultdict(dict)
        self._owners: dict[str, set[str]] = defaultdict(set)  # the cases that have a part of this key
        self._with_video: dict[str, dict[str, str]] = defaultdict(dict)  # each case's stored parts with video, by key
        self._without_video: dict[str, list[str]] = defaultdict(list)  # the names of its others
        self._names = set(project.cases.values_list("name", flat=True))
        self._moved: dict[str, str] = {}  # a part's id, and the case that an earlier dry run moved it to
        imported = project.cases.filter(timelines__kind=Timeline.Kind.IMPORTED)
        self._imported = set(imported.values_list("name", flat=True))
        parts = Part.objects.filter(case__project=project)
        for case, name, aliases, video, moved_from in parts.values_list(
            "case__name", "name", "aliases", "video", "moved_from"
        ):
            if moved_from:
                self._moved[moved_from] = case
            if not video:
                self._without_video[case].append(name)
            for key in map(match_key, [name, *aliases]):
                self._owners[key].add(case)
                if video:
                    self._with_video[case][key] = name

    def add(self, folder_case: str, videos: list[Path], tasks: list[Task]) -> set[str]:
        """Adds one folder's files, or loose ones. Returns the cases that they went to."""
        # Scopeline's own export names its cases, and is believed unless it lies in one case's folder.
        named = not videos and (not folder_case or len({task.case for task in tasks}) > 1)
        case_of = self._choices.case_of
        found = [
            (case_of(name, str(video)) or folder_case, IncomingPart(name, video=video))
            for name, video in zip(_video_names(videos, tasks), videos, strict=True)
        ] + [
            (
                case_of(task.name, task.path) or (named and task.case) or folder_case or self._case_in_path(task),
                IncomingPart(tidy(task.name), tasks=[task]),
            )
            for task in tasks
        ]
        paired: dict[str, tuple[str, IncomingPart]] = {}
        for case, part in found:
            part.id = _id(case, part.name)
            if paired.setdefault(part.id, (case, part))[1] is not part:
                paired[part.id][1].take(part)

        placed = [(self._corrected(tidy(case), part), part) for case, part in paired.values()]
        loose = [part for case, part in placed if not case]
        placed = [each for each in placed if each[0]] + [(self._place(part, len(loose)), part) for part in loose]
        if any(case for case, _ in placed):  # then the other tasks of a large project are no reason to ask
            placed = [(case, part) for case, part in placed if case or part.video or _is_labelled(part)]
        for case, part in placed:
            key, given = match_key(part.name), (tidy(folder_case), tidy(self._choices.case))
            part.names_case = case == tidy(file_names.stem(part.name)) and case not in given
            if self._cases[case].setdefault(key, part) is not part:
                self._cases[case][key].take(part)
            if case:
                self._owners[key].add(case)
        return {case for case, _ in placed}

    def cases(self, *, doubt_near_names: bool = False) -> dict[str, list[IncomingPart]]:
        """Where tasks bring their own videos, as in a pull, a video with a like name is no reason to ask."""
        cases = {case: list(parts.values()) for case, parts in self._cases.items()}
        for case, parts in cases.items():
            self._check_matches(case, parts)
            if doubt_near_names and not self._choices.replace:
                parts += self._waiting_for_video(case, parts)
            self._match_leftovers(case, parts, self._unlabelled_videos(case, parts) if doubt_near_names else set())
        if self._choices.replace:
            parts = [part for each in cases.values() for part in each]
            if len(parts) != 1 or not parts[0].video or not self._choices.case:
                raise Refusal("A part is replaced by one video, in a named case.")
            parts[0].match = self._choices.replace
        return cases

    def hold_back(self, cases: set[str], problem: str) -> bool:
        """These cases must not be stored without their labels. Returns whether there were any."""
        for part in (part for case in cases for part in self._cases[case].values()):
            part.problem = part.problem or problem
        return bool(cases)

    def case_finder(self) -> CaseFinder:
        return CaseFinder(self._names | self._cases.keys() - {UNPLACED}, self._owners, self._choices)

    def has_video(self, case: str, part: IncomingPart) -> bool:
        return bool(part.video or part.match) or match_key(part.name) in self._with_video[case]

    def is_matched(self, task: str, video: str) -> bool:
        """Whether an earlier import has given a task this video."""
        stored = (self._with_video[case].get(match_key(task)) for case in self._cases)
        return match_key(video) in map(match_key, filter(None, stored))

    def _corrected(self, case: str, part: IncomingPart) -> str:
        """The case that the user has moved a part to, now or when these files were imported before."""
        is_there = case in self._owners.get(match_key(part.name), ())
        meant = tidy(self._choices.cases.get(part.id, "")) or (case if is_there else self._moved.get(part.id, case))
        part.is_moved = bool(case) and meant != case
        return meant

    def _new_videos(self, case: str, parts: list[IncomingPart]) -> set[str]:
        """Those that are not yet parts of the case, and come without labels."""
        stored = {*self._with_video[case], *map(match_key, self._without_video[case])}
        return {part.name for part in parts if part.video and not part.tasks and match_key(part.name) not in stored}

    def _unlabelled_videos(self, case: str, parts: list[IncomingPart]) -> set[str]:
        return self._new_videos(case, parts) | set(() if case in self._imported else self._with_video[case].values())

    def _waiting_for_video(self, case: str, parts: list[IncomingPart]) -> list[IncomingPart]:
        """Stored parts without a video that may be meant for a new one, which would otherwise be a second part."""
        videos, given = self._new_videos(case, parts), {match_key(part.name) for part in parts}
        return [
            IncomingPart(name, _id(case, name), is_stored=True)
            for name in self._without_video[case]
            if match_key(name) not in given
            if name in self._choices.matches or any(nearly_match(name, video) for video in videos)
        ]

    def _case_in_path(self, task: Task) -> str:
        """Of the cases that have a part of this task's name, the one that its folder is named after."""
        folders = set(map(match_key, file_names.folders(task.path)))
        named = [case for case in self._owners.get(match_key(task.name), ()) if match_key(case) in folders]
        return named[0] if len(named) == 1 else ""

    def _place(self, part: IncomingPart, among: int) -> str:
        """A loose part goes to the case that has a part of its name. A single new one is a case of its own."""
        key = match_key(part.name)
        owners = self._owners.get(key, set())
        if not owners and file_names.was_cut(key):
            owners = {case for other, cases in self._owners.items() if may_stand_for(key, other) for case in cases}
        if len(owners) > 1:
            part.problem = f"{part.name} could belong to {' or '.join(sorted(owners)[:5])}. Name its case (--case)."
        elif owners and (path := _path_of_another_case(part, min(owners))):
            part.problem = (
                f"{min(owners)} has a part named {part.name}, but {path} may be another operation's. Name its case, "
                "or give a case pattern (--case, --case-pattern)."
            )
        elif owners or among == 1:
            return min(owners, default=file_names.stem(part.name))
        else:
            part.problem = (
                f"{part.tasks[0].original.name if part.tasks else 'The videos'}: {part.name} matches no known part, "
                f"and the {among} files could be parts of one operation or separate ones. Name their case, make "
                "each file a case, or give a case pattern (--case NAME, --case-per-task, --case-pattern REGEX)."
            )
        return UNPLACED

    def _check_matches(self, case: str, parts: list[IncomingPart]) -> None:
        """A task keeps the video of its own name. Whoever asked for another must not think that they got it."""
        for part in parts:
            own = part.name if part.video else self._with_video[case].get(match_key(part.name))
            for task in part.tasks:
                answer = self._choices.matches.get(task.name)
                if own and answer and match_key(answer) != match_key(own):
                    part.problem = f"{task.name} cannot be matched to {answer}: its video is {own}. Rename the files."

    def _match_leftovers(self, case: str, parts: list[IncomingPart], unlabelled: set[str]) -> None:
        """Tasks whose video has no file of the same name."""
        with_video, said = self._with_video[case], self._choices.matches
        leftovers = [each for each in parts if not self.has_video(case, each)]
        taken = {with_video.get(match_key(part.name), part.name) for part in parts if part.tasks}
        free = [
            name
            for name in dict.fromkeys([*with_video.values(), *(p.name for p in parts if p.video)])
            if name not in taken
        ]
        likely = {
            part.name: [name for name in free if may_stand_for(match_key(part.name), match_key(name))]
            for part in leftovers
        }
        for part in filter(_is_labelled, leftovers):
            part.candidates, names = free, likely[part.name]
            alone = len(names) == 1 and sum(names[0] in others for others in likely.values()) == 1
            if (answer := said.get(part.id, said.get(part.name))) is not None:
                part.match = next((name for name in free if match_key(name) == match_key(answer)), "")
                if answer and not part.match:
                    part.problem = f"{part.name} cannot be matched to {answer}: no free video has that name."
            elif alone and file_names.was_cut(match_key(part.name)):
                part.match = names[0]
            elif names:
                part.problem = (
                    f"Label Studio has changed the name of {part.name}, which could be {' or '.join(names[:5])}. "
                    "Say which (--match TASK=VIDEO)."
                )
            elif near := [name for name in free if name in unlabelled and nearly_match(part.name, name)]:
                part.problem = (
                    f"No video is named {part.name}, but its labels may be those of {' or '.join(near[:5])}. "
                    "Say which video they belong to, or that they have none (--match TASK=VIDEO, or --match TASK=)."
                )
        matched = [part for part in leftovers if part.match]
        for part in matched:
            if sum(other.match == part.match for other in matched) > 1:
                part.problem = f"Several tasks are matched to {part.match}."


def tidy(name: str) -> str:
    """macOS writes accents as separate characters, which nobody types."""
    return unicodedata.normalize("NFC", name).strip()


def _id(case: str, name: str) -> str:
    return f"{tidy(case)}/{match_key(name)}"


def _path_of_another_case(part: IncomingPart, case: str) -> str:
    """A recorder's name for a file is no proof of its case when its folder is named otherwise."""
    if file_names.is_counter(part.name) and match_key(case) != match_key(part.name):
        for task in part.tasks:
            if set(map(str.lower, file_names.folders(task.path))) - SORTING_FOLDERS:
                return task.path
    return ""


def _is_labelled(part: IncomingPart) -> bool:
    return part.is_stored or any(task.annotations for task in part.tasks)


def _video_names(videos: list[Path], tasks: list[Task]) -> list[str]:
    """Without the upload prefix, where a file was copied out of Label Studio and still has one."""
    names = [tidy(video.name) for video in videos]
    task_keys, copied = {match_key(task.name) for task in tasks}, file_names.copied_from_uploads(names)

    def original(name: str) -> str:
        bare = file_names.without_prefix(name)
        return bare if match_key(name) not in task_keys and (copied or match_key(bare) in task_keys) else name

    return [original(name) for name in names]
