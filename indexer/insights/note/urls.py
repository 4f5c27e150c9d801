from django.urls import path

from indexer.insights.note import api, pages

urlpatterns = [
    path("cases/<int:pk>/printed-note/", pages.printed_note, name="printed-note"),
    path("api/cases/<int:pk>/note/", api.CaseNote.as_view(), name="note"),
    path("api/cases/<int:pk>/note/sentences/<str:key>/", api.NoteSentence.as_view()),
    path("api/cases/<int:pk>/note/check-pictures/", api.CheckNotePictures.as_view(), name="note-pictures"),
    path("api/cases/<int:pk>/note/docx/", api.NoteFile.as_view(), name="note-file"),
]
