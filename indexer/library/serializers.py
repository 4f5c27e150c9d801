from typing import Any

from rest_framework import serializers


class CardSerializer(serializers.Serializer[Any]):
    case = serializers.IntegerField(source="case_id")
    case_name = serializers.CharField()
    start_us = serializers.IntegerField(help_text="In case time.")
    end_us = serializers.IntegerField()
    point_us = serializers.IntegerField(allow_null=True, help_text="When a point event is, within its clip.")
    title = serializers.CharField()
    checked = serializers.BooleanField(help_text="A person set, confirmed or approved its labels.")
    note = serializers.CharField()
