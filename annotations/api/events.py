from typing import Any

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations import timelines
from annotations.api.base import ScopedView, StructList
from annotations.models import EventType, Role
from annotations.models.events import KEYS
from annotations.segments import Event
from annotations.taxonomy import event_types
from annotations.taxonomy.editing import lock_taxonomy
from annotations.taxonomy.lookup import Taxonomy


class KeyField(serializers.ChoiceField):
    def __init__(self) -> None:
        problem = f"The editor has no room for “{{input}}”. Its free keys are {', '.join(KEYS)}."
        super().__init__(KEYS, allow_blank=True, required=False, error_messages={"invalid_choice": problem})

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value("".join(str(data).split()).title())


class EventTypeSerializer(serializers.ModelSerializer[EventType]):
    key = KeyField()

    class Meta:
        model = EventType
        fields = ["id", "name", "kind", "key", "colour", "adverse_event", "out_of_body"]
        extra_kwargs = {"colour": {"required": False}}


class EventTypeList(ScopedView):
    serializer_class = EventTypeSerializer
    pagination_class = None

    @extend_schema(responses=EventTypeSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The project's event types."""
        return Response(EventTypeSerializer(self.project().event_types.all(), many=True).data)

    @extend_schema(responses={201: EventTypeSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Adds an event type. It is given a key and a colour unless you name them. For admins."""
        project, fields = self.project(Role.ADMIN), self.valid(EventTypeSerializer)
        with transaction.atomic():
            event_type = event_types.add(lock_taxonomy(project), **fields)
        return self.noted(Response(EventTypeSerializer(event_type).data, status.HTTP_201_CREATED), event_type.name)


class EventTypeDetail(ScopedView):
    model = EventType
    serializer_class = EventTypeSerializer

    def event_type(self) -> EventType:
        event_type: EventType = self.get_object()
        event_type.project.require(self.user, Role.ADMIN)
        return event_type

    def patch(self, request: Request, pk: int) -> Response:
        """Changes an event type's name, key, colour or flag. For admins."""
        event_type, serializer = self.event_type(), EventTypeSerializer(data=request.data, partial=True)
        serializer.is_valid(raise_exception=True)
        event_types.change(event_type, **serializer.validated_data)
        note = ", ".join(f"{name.replace('_', ' ')} “{value}”" for name, value in serializer.validated_data.items())
        return self.noted(Response(EventTypeSerializer(event_type).data), note)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Deletes an event type that no person has marked in a current or trusted revision. For admins."""
        event_type = self.event_type()
        event_types.delete(event_type)
        return self.noted(Response(status=status.HTTP_204_NO_CONTENT), event_type.name)


class EventsSerializer(serializers.Serializer[Any]):
    events = StructList(Event)


class CaseEvents(ScopedView):
    @extend_schema(responses=EventsSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The current revision's events, and what the detector found out of body wherever nobody has checked."""
        case = self.case()
        return Response(EventsSerializer({"events": timelines.current_events(case, Taxonomy(case.project))}).data)
