from django.urls import path

from annotations import review as decisions
from annotations.api import cases, comments, events, history, labels, projects, readings, review, revisions, taxonomy

urlpatterns = [
    path("projects/", projects.ProjectList.as_view()),
    path("projects/<int:pk>/", projects.ProjectDetail.as_view()),
    path("projects/<int:pk>/members/", projects.MemberList.as_view()),
    path("projects/<int:pk>/members/<int:user_id>/", projects.MemberDetail.as_view()),
    path("projects/<int:pk>/members/<int:user_id>/invitation/", projects.Invitation.as_view()),
    path("projects/<int:pk>/labels/", labels.LabelList.as_view()),
    path("projects/<int:pk>/labels/rename/", labels.LabelRename.as_view()),
    path("projects/<int:pk>/labels/import/", taxonomy.ImportLabels.as_view(), name="import-labels"),
    path("projects/<int:pk>/labels/move/", taxonomy.MoveLabel.as_view(), name="move-label"),
    path("projects/<int:pk>/definitions/", taxonomy.Definitions.as_view(), name="definitions"),
    path("projects/<int:pk>/event-types/", events.EventTypeList.as_view()),
    path("projects/<int:pk>/export/<str:kind>/", cases.ProjectExport.as_view(), name="project-export"),
    path("labels/<int:pk>/", labels.LabelDetail.as_view()),
    path("event-types/<int:pk>/", events.EventTypeDetail.as_view()),
    path("cases/<int:pk>/", cases.CaseDetail.as_view()),
    path("cases/<int:pk>/export/<str:kind>/", cases.CaseExport.as_view()),
    path("cases/<int:pk>/revisions/", revisions.RevisionList.as_view()),
    path("cases/<int:pk>/history/", history.History.as_view()),
    path("cases/<int:pk>/readers/", readings.Readers.as_view()),
    path("cases/<int:pk>/events/", events.CaseEvents.as_view()),
    path("cases/<int:pk>/review/", review.ReviewDetail.as_view()),
    path("cases/<int:pk>/assign/", review.Assign.as_view()),
    path("cases/<int:pk>/submit/", review.Decide.as_view(decision=decisions.submit)),
    path("cases/<int:pk>/approve/", review.Decide.as_view(decision=decisions.approve)),
    path("cases/<int:pk>/send-back/", review.Decide.as_view(decision=decisions.send_back)),
    path("cases/<int:pk>/editing-time/", review.RecordEditingTime.as_view()),
    path("cases/<int:pk>/comments/", comments.CommentList.as_view()),
    path("comments/<int:pk>/", comments.CommentDetail.as_view()),
    path("revisions/<int:pk>/", revisions.RevisionDetail.as_view()),
    path("source-exports/<int:pk>/", cases.SourceExportDownload.as_view(), name="source-export"),
]
