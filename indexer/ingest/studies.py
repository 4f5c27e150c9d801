"""Puts the DICOM files of an import in their cases, one for each study. They then go on as ordinary videos."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PurePath
from tempfile import mkdtemp

from annotations.errors import Refusal
from annotations.models import Project
from indexer.ingest import dicom, dicom_video, study_numbers
from indexer.ingest.discovery import File
from indexer.ingest.planning import IncomingPart
from indexer.ingest.storing import EXPECTED_FAILURES, CaseImportReport
from indexer.ingest.unused import Unused
from indexer.models import Operation
from inference.progress import Progress


class Studies:
    def __init__(self, project: Project, workspace: Path, progress: Progress) -> None:
        self._project, self._workspace, self._progress = project, workspace, progress
        self._operations: dict[Path, Operation] = {}  # of each video
        self.failures: list[CaseImportReport] = []

    def unwrap(self, files: list[File], unused: Unused) -> list[File]:
        """The same files, with videos in place of the DICOM ones. Their folders, often patients' names, are dropped."""
        videos: list[File] = []
        studies_in: dict[PurePath | None, set[PurePath]] = defaultdict(set)
        for file, clip in self._clips([file for file in files if file.kind == "dicom"], unused):
            operation = study_numbers.of_study(self._project, clip.study)
            folder = PurePath(operation.study_number)
            try:
                video = dicom_video.extract(clip, Path(mkdtemp(dir=self._workspace)), self._progress)
            except EXPECTED_FAILURES as failure:
                self.failures.append(CaseImportReport(file.path.name).failed(failure))
                continue
            self._operations[video] = operation
            studies_in[file.folder].add(folder)
            videos.append(File(video, folder, operation.case_name))
        # Labels beside the files of a single study are that study's.
        others = [file for file in files if file.kind != "dicom"]
        for index, file in enumerate(others):
            if file.kind == "export" and len(studies := studies_in[file.folder]) == 1:
                others[index] = replace(file, folder=min(studies))
        return others + videos

    def operations_of(self, parts: list[IncomingPart]) -> set[Operation]:
        return {self._operations[part.video] for part in parts if part.video in self._operations}

    def _clips(self, files: list[File], unused: Unused) -> list[tuple[File, dicom.Clip]]:
        """Each only once, though an export may hold it twice."""
        clips, others = {}, 0
        for file in files:
            self._progress(0, "Reading DICOM files")
            try:
                clip = dicom.read(file.path)
                clips[clip.study, clip.name] = file, clip
            except dicom.NotVideo:
                others += file.path.name.lower() != dicom.INDEX
            except (Refusal, OSError) as failure:
                self.failures.append(CaseImportReport(file.path.name).failed(failure))
        if others:  # counted, because a DICOM file is often named after one of its tags
            unused.add(f"{others:,} DICOM file{'s' * (others > 1)}", dicom.NOT_VIDEO)
        elif files and not clips and not self.failures:
            unused.add("DICOMDIR", "this only lists other files. Choose the folder that it lies in.")
        return list(clips.values())
