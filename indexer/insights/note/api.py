import unicodedata
from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.api.cases import attachment
from annotations.models import Case
from indexer.insights.note import editing, word_file, words
from indexer.insights.note.jobs import CHECK_PICTURES
from indexer.insights.note.note import REMARKS, Note
from indexer.insights.note.paper import Paper
from indexer.jobs.api import JobSerializer, accepted
from indexer.jobs.kinds import Options
from indexer.jobs.queue import enqueue
from indexer.media.api import MediaView


class NoteSentenceSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    version = serializers.CharField(help_text="Send it with a change, which is refused with 409 if it is out of date.")
    text = serializers.CharField()
    drafted = serializers.CharField(source="drafted.text", allow_null=True, help_text="What the draft says now.")
    author = serializers.CharField(allow_null=True, help_text="Who wrote the text, unless it is the draft's.")
    time_us = serializers.IntegerField(allow_null=True, help_text="Its moment, in case time.")
    url = serializers.CharField(allow_null=True, help_text="The editor, at that moment.")
    is_picture = serializers.BooleanField(help_text="It is the caption of a still of its moment.")
    left_out = serializers.BooleanField()
    outdated = serializers.BooleanField(help_text="The draft has changed since a person edited this.")


class NoteParagraphSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    heading = serializers.CharField()
    sentences = NoteSentenceSerializer(many=True)


class NoteSerializer(serializers.Serializer[Note]):
    why_undrafted = serializers.CharField(help_text="Empty if there is a draft.")
    paragraphs = NoteParagraphSerializer(many=True)
    unchecked_stills = serializers.ListField(
        child=serializers.IntegerField(), help_text="The moments of the pictures that cannot leave until checked."
    )


class Words(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=editing.MAX_LENGTH, **options)

    def to_internal_value(self, data: Any) -> str:
        return unicodedata.normalize("NFC", "\n".join(super().to_internal_value(data).splitlines()))


class NoteAdditionSerializer(serializers.Serializer[Any]):
    paragraph = serializers.CharField(default=REMARKS, max_length=100)
    text = Words()


class NoteVersionSerializer(serializers.Serializer[Any]):
    version = serializers.CharField(max_length=100)


class NoteChangeSerializer(NoteVersionSerializer):
    text = Words(required=False, help_text="Without it the words stay, and are no longer marked as outdated.")
    left_out = serializers.BooleanField(default=False)


class NoteView(ScopedView):
    def edited_case(self) -> Case:
        editing.require_editor(case := self.case(), self.user)
        return case

    def note(self) -> Response:
        return Response(NoteSerializer(Note(self.case())).data)

    def handle_exception(self, exc: Exception) -> Response:
        response = super().handle_exception(exc)
        if isinstance(exc, editing.Overtaken):
            response.data["current"] = NoteSentenceSerializer(exc.sentence).data
        return response


class CaseNote(NoteView):
    @extend_schema(responses=NoteSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The operative note: a draft from the approved or imported timeline, with people's edits."""
        return self.note()

    @extend_schema(request=NoteAdditionSerializer, responses=NoteSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Adds your own words to the end of a paragraph. For surgeons and admins."""
        editing.add(self.edited_case(), self.user, **self.valid(NoteAdditionSerializer))
        return self.noted(self.note(), "added words")


class NoteSentence(NoteView):
    @extend_schema(request=NoteChangeSerializer, responses=NoteSerializer)
    def put(self, request: Request, pk: int, key: str) -> Response:
        """Rewords a sentence, leaves it out, or confirms an outdated edit. For surgeons and admins."""
        case, change = self.edited_case(), self.valid(NoteChangeSerializer)
        editing.change(case, self.user, key, **change)
        deed = "left out" if change["left_out"] else "reworded" if "text" in change else "kept"
        return self.noted(self.note(), f"{deed} a sentence")

    @extend_schema(parameters=[NoteVersionSerializer], responses={200: NoteSerializer})
    def delete(self, request: Request, pk: int, key: str) -> Response:
        """Discards people's edit of a sentence, or their addition. For surgeons and admins."""
        editing.discard(self.edited_case(), key, **self.valid(NoteVersionSerializer, request.query_params))
        return self.noted(self.note(), "discarded an edit")


class CheckNotePictures(ScopedView):
    @extend_schema(request=None, responses={202: JobSerializer, 204: None})
    def post(self, request: Request, pk: int) -> Response:
        """Has a worker check the note's pictures, so that they may leave. 204 if there is none to check."""
        if not Note(case := self.case()).unchecked_stills:
            return Response(status=status.HTTP_204_NO_CONTENT)
        return accepted(enqueue(CHECK_PICTURES, case.project, Options(), case=case, user=self.user))


class NoteFile(MediaView):
    @extend_schema(responses={(200, word_file.CONTENT_TYPE): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> HttpResponse:
        """The note as a Word file, with those of its pictures that have been checked."""
        paper = Paper(Note(self.case()))
        content = word_file.write(paper, request.build_absolute_uri)
        response = attachment(content, paper.file_name, word_file.CONTENT_TYPE)
        return self.noted(response, words.counted(paper.picture_count, "picture"))
