"""Python runs this first in each process of a test's `Site`, since those never read tests/settings.py."""

from indexer import settings

settings.GENERATED_VIDEO = True
