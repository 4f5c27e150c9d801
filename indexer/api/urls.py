from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView

from indexer.api import docs, guidance, jobs, learning, media, model_care, workspace

urlpatterns = [
    path("", include("annotations.api.urls")),
    path("projects/<int:pk>/jobs/", jobs.JobList.as_view()),
    path("projects/<int:pk>/models/", learning.ModelList.as_view()),
    path("projects/<int:pk>/train/", learning.Train.as_view(), name="train"),
    path("projects/<int:pk>/evaluate/", learning.Evaluate.as_view(), name="evaluate"),
    path("projects/<int:pk>/prelabel/", learning.PrelabelProject.as_view(), name="prelabel-project"),
    path("cases/<int:pk>/prelabel/", learning.PrelabelCase.as_view(), name="prelabel-case"),
    path("cases/<int:pk>/workspace/", workspace.Workspace.as_view()),
    path("cases/<int:pk>/guidance/", guidance.Guidance.as_view()),
    path("cases/<int:pk>/suggestions/", guidance.Suggestions.as_view()),
    path("parts/<int:pk>/video/", media.PartVideo.as_view(), name="part-video"),
    path("parts/<int:pk>/thumbnails/", media.PartThumbnails.as_view(), name="part-thumbnails"),
    path("models/<int:pk>/activate/", learning.ModelActivate.as_view(), name="activate-model"),
    path("models/<int:pk>/", model_care.ModelDetail.as_view(), name="model-detail"),
    path("models/<int:pk>/file/", model_care.ModelFile.as_view(), name="model-file"),
    path("projects/<int:pk>/models/import/", model_care.ImportModel.as_view(), name="import-model"),
    path("projects/<int:pk>/training-plan/", model_care.Plan.as_view(), name="training-plan"),
    path("projects/<int:pk>/training-advice/", model_care.Advice.as_view()),
    path("jobs/<int:pk>/", jobs.JobDetail.as_view()),
    path("jobs/<int:pk>/cancel/", jobs.JobCancel.as_view(), name="cancel-job"),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", docs.reference, name="api-docs"),
]
