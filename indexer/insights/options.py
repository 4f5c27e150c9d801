"""What an address asks of a report, the dashboard or a comparison of two cases."""

from typing import Any

from rest_framework import serializers

from indexer.library.filters import CaseFilterOptions
from indexer.library.label_table import LEVEL_KEYS


class StatisticsOptions(CaseFilterOptions):
    unreviewed = serializers.BooleanField(default=False, help_text="Also count cases with labels that nobody checked.")


class LevelOptions(serializers.Serializer[Any]):
    level = serializers.ChoiceField(LEVEL_KEYS, default=LEVEL_KEYS[0])


class SurgeonOptions(StatisticsOptions, LevelOptions):
    pass


class DashboardOptions(SurgeonOptions):
    measure = serializers.CharField(default="length", help_text="What the trends show.")


class SideBySideOptions(LevelOptions):
    other = serializers.CharField(required=False, max_length=200)
