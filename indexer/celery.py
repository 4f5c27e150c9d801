"""The Celery app. Its one task is in `jobs/tasks.py`. Run a worker with `scopeline worker`."""

import os

from celery import Celery

RUN_JOB = "scopeline.run_job"

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "indexer.settings")
app = Celery("scopeline")
app.config_from_object("django.conf:settings", namespace="CELERY")
