"""Keeps benchmarks and tests away from the site that this shell may be set up for."""

import os

SITE_PREFIXES = ("SCOPELINE_", "CELERY_", "DATABASE_URL")
# These say where this machine keeps things, or what to test.
HARMLESS = {"SCOPELINE_ENCODERS", "SCOPELINE_SAMPLE_DATA", "SCOPELINE_TEST_POSTGRES"}


def use_scratch_site(home: str) -> None:
    for name in set(os.environ) - HARMLESS:
        if name.startswith(SITE_PREFIXES):
            del os.environ[name]
    os.environ["SCOPELINE_HOME"] = home
