"""Clips and collections, as addresses and the API give and take them."""

from typing import Any

from django.db import transaction
from rest_framework import serializers

from annotations.api.base import PersonSerializer
from annotations.errors import Refusal
from annotations.segments import SECOND, clock
from indexer.library.filters import MAX_ID, Moment, StretchOptions
from indexer.models import Clip, Collection
from indexer.sharing import collections

STALE = "As you last saw it. If someone has changed that since, the answer is 409."
MAX_LEAD_IN_US = 600 * SECOND


class LeadIn(Moment):
    def __init__(self, **options: Any) -> None:
        super().__init__(help_text="How much to play before its start, in seconds or as m:ss.", **options)

    def to_internal_value(self, data: Any) -> int:
        if (length_us := super().to_internal_value(data or 0)) > MAX_LEAD_IN_US:
            raise Refusal(f"A lead-in can last at most {clock(MAX_LEAD_IN_US)}.")
        return length_us


class ClipOptions(StretchOptions):
    title = serializers.CharField(max_length=200, allow_blank=True, default="", help_text="Else, its main label.")
    lead_in = LeadIn(default=0)


class NewClipSerializer(ClipOptions):
    collection = serializers.IntegerField(min_value=0, max_value=MAX_ID, default=0, help_text="0 for a new one.")
    name = serializers.CharField(max_length=200, allow_blank=True, default="", help_text="Of a new collection.")


class FormerClipSerializer(serializers.Serializer[Any]):
    position = serializers.IntegerField(required=False, help_text="Its place in the list of clips, counted from 0.")
    title = serializers.CharField(max_length=200, allow_blank=True, required=False)
    start = Moment(required=False)
    end = Moment(required=False)
    lead_in = LeadIn(required=False)


class ClipSerializer(serializers.ModelSerializer[Clip]):
    start = Moment(write_only=True, required=False, help_text="In seconds of case time, or as m:ss.")
    end = Moment(write_only=True, required=False)
    lead_in = LeadIn(write_only=True, required=False)
    after = serializers.IntegerField(
        write_only=True, required=False, allow_null=True, help_text="The clip to put it after, or null for the front."
    )
    was = FormerClipSerializer(write_only=True, required=False, help_text=STALE)

    class Meta:
        model = Clip
        read_only_fields = ["id", "part", "start_us", "duration_us", "lead_in_us"]
        fields = [*read_only_fields, "position", "title", "start", "end", "lead_in", "after", "was"]

    @transaction.atomic
    def update(self, instance: Clip, validated_data: dict[str, Any]) -> Clip:
        was = validated_data.pop("was", {})
        if "position" in validated_data:
            collections.move(instance, validated_data.pop("position"), was.get("position"))
        if "after" in validated_data:
            collections.move_after(instance, validated_data.pop("after"))
        collections.edit(instance, validated_data, was)
        return instance


class FormerNameSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()


class CollectionSerializer(serializers.ModelSerializer[Collection]):
    url = serializers.CharField(source="get_absolute_url", read_only=True, help_text="The collection's page.")
    owner = PersonSerializer(read_only=True)
    clips = ClipSerializer(many=True, read_only=True)
    was = FormerNameSerializer(write_only=True, required=False, help_text=STALE)

    class Meta:
        model = Collection
        fields = ["id", "url", "name", "owner", "clips", "was"]

    def update(self, instance: Collection, validated_data: dict[str, Any]) -> Collection:
        if "name" in validated_data:
            collections.rename(instance, validated_data["name"], validated_data.get("was", {}).get("name"))
        return instance
