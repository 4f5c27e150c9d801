from typing import Any

from django.db import transaction
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import PersonSerializer, ScopedView
from annotations.errors import Refusal
from annotations.models import Comment, Status
from annotations.signals import announce


class VisibleComment(serializers.PrimaryKeyRelatedField[Comment]):
    def get_queryset(self) -> Any:
        return Comment.objects.visible_to(self.context["request"].user)


class CommentSerializer(serializers.ModelSerializer[Comment]):
    parent = VisibleComment(queryset=Comment.objects.none(), allow_null=True, required=False)  # type: ignore[assignment]
    author = PersonSerializer(read_only=True)

    class Meta:
        model = Comment
        fields = ["id", "parent", "part", "start_us", "duration_us", "text", "author", "created_at", "resolved"]
        read_only_fields = ["resolved"]
        extra_kwargs = {"part": {"required": False}, "start_us": {"required": False}}


class CommentList(ScopedView, generics.ListCreateAPIView[Comment]):
    """A case's comments, oldest first. A new one gives either `part` and `start_us`, or the `parent` it answers."""

    queryset = Comment.objects.none()
    serializer_class = CommentSerializer
    pagination_class = None

    def get_queryset(self) -> Any:
        return Comment.objects.visible_to(self.user).filter(part__case=self.case()).select_related("author")

    def create(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        self.case()  # an outsider learns nothing from the validation errors
        return super().create(request, *args, **kwargs)

    @transaction.atomic
    def perform_create(self, serializer: Any) -> None:
        case, place = self.case(), serializer.validated_data
        if parent := place.get("parent"):
            place = {
                "parent": parent.parent or parent,
                "part": parent.part,
                "start_us": parent.start_us,
                "duration_us": parent.duration_us,
            }
        if "part" not in place or "start_us" not in place or place["part"].case_id != case.pk:
            raise Refusal("A comment needs a part of this case and a start, or a comment on this case to answer.")
        if place["start_us"] > place["part"].duration_us:
            raise Refusal("The comment starts after the end of its part.")
        case.lock()
        is_private = case.status == Status.BLIND and case.readings.filter(reader=self.user).exists()
        thread = serializer.save(author=self.user, private_to=self.user if is_private else None, **place).parent
        if thread and not is_private:
            announce("replied", case, [each.author for each in (thread, *thread.replies.all())], by=self.user)


class ResolutionSerializer(CommentSerializer):
    parent = VisibleComment(read_only=True, allow_null=True)

    class Meta(CommentSerializer.Meta):
        read_only_fields = [name for name in CommentSerializer.Meta.fields if name != "resolved"]


class CommentDetail(ScopedView, generics.UpdateAPIView[Comment]):
    """Resolves or reopens a comment."""

    model = Comment
    serializer_class = ResolutionSerializer
    http_method_names = ["patch", "options"]
