from indexer.models.audit import LogEntry
from indexer.models.forecasts import Forecaster, PreviewGenerator
from indexer.models.glances import Glance
from indexer.models.ingest import AllowedFolder, Operation, Upload
from indexer.models.jobs import Job
from indexer.models.label_studio import Connection, LinkedTask
from indexer.models.notes import NoteEdit
from indexer.models.notifications import Notice, Subscription, Webhook
from indexer.models.privacy import Rectangle, Screening, Viewing
from indexer.models.sharing import Clip, Collection, Download
from indexer.models.storage import Removal, StoredFile
from indexer.models.training import HeldOutCase, ModelVersion, Prelabel, TrainingPlan
from indexer.models.videos import ReplacedVideo, Video, VideoFile, video_files
from indexer.models.watching import Recording, WatchedFile, WatchedFolder
from indexer.models.workers import Worker

__all__ = [
    "AllowedFolder",
    "Clip",
    "Collection",
    "Connection",
    "Download",
    "Forecaster",
    "Glance",
    "HeldOutCase",
    "Job",
    "LinkedTask",
    "LogEntry",
    "ModelVersion",
    "NoteEdit",
    "Notice",
    "Operation",
    "Prelabel",
    "PreviewGenerator",
    "Recording",
    "Rectangle",
    "Removal",
    "ReplacedVideo",
    "Screening",
    "StoredFile",
    "Subscription",
    "TrainingPlan",
    "Upload",
    "Video",
    "VideoFile",
    "Viewing",
    "WatchedFile",
    "WatchedFolder",
    "Webhook",
    "Worker",
    "video_files",
]
