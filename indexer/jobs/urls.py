from django.urls import path

from indexer.jobs import api, pages

urlpatterns = [
    path("projects/<int:pk>/jobs/", pages.jobs, name="jobs"),
    path("jobs/<int:pk>/", pages.job, name="job"),
    path("api/projects/<int:pk>/jobs/", api.JobList.as_view()),
    path("api/jobs/<int:pk>/", api.JobDetail.as_view()),
    path("api/jobs/<int:pk>/cancel/", api.JobCancel.as_view(), name="cancel-job"),
]
