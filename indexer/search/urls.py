from django.urls import path

from indexer.search import api, pages

urlpatterns = [
    path("projects/<int:pk>/search/", pages.search, name="search"),
    path("cases/<int:pk>/more-like-this/", pages.similar, name="more-like-this"),
    path("api/projects/<int:pk>/search/", api.Search.as_view()),
    path("api/projects/<int:pk>/search/suggestions/", api.Suggestions.as_view(), name="search-suggestions"),
    path("api/cases/<int:pk>/more-like-this/", api.MoreLikeThis.as_view()),
]
