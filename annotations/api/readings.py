from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations import readings
from annotations.api.review import ReviewSerializer, ReviewView
from annotations.models import Case, User


class ReadersSerializer(serializers.Serializer[Any]):
    readers = serializers.PrimaryKeyRelatedField(
        queryset=User.objects.all(), many=True, required=False, help_text="By default, the least busy annotators."
    )
    with_prelabel = serializers.BooleanField(
        allow_null=True, default=None, help_text="By default, as in the project's settings. False discards it."
    )


class ReplacementSerializer(serializers.Serializer[Any]):
    leaving = serializers.PrimaryKeyRelatedField(queryset=User.objects.all())
    reader = serializers.PrimaryKeyRelatedField(queryset=User.objects.all())


class Readers(ReviewView):
    def case(self) -> Case:
        case = super().case()
        readings.require_organiser(case, self.user)
        return case

    @extend_schema(request=ReadersSerializer, responses=ReviewSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Has two people read a case blind. Nobody may have labelled it yet. For admins and surgeons."""
        case, data = self.case(), self.valid(ReadersSerializer)
        readings.start(case, self.user, data.get("readers") or None, with_prelabel=data["with_prelabel"])
        return self.noted(self.reply(case), "by " + " and ".join(str(each.reader) for each in case.readings.all()))

    @extend_schema(request=ReplacementSerializer, responses=ReviewSerializer)
    def put(self, request: Request, pk: int) -> Response:
        """Puts another reader in the place of one. For admins and surgeons."""
        case, data = self.case(), self.valid(ReplacementSerializer)
        readings.replace_reader(case, self.user, **data)
        return self.noted(self.reply(case), f"by {data['reader']} in place of {data['leaving']}")

    @extend_schema(responses={200: ReviewSerializer})
    def delete(self, request: Request, pk: int) -> Response:
        """Gives up a blind reading, which shows everyone what its readers have done. For admins and surgeons."""
        case = self.case()
        readings.give_up(case, self.user)
        return self.reply(case)
