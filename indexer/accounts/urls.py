from django.urls import include, path

from indexer.accounts import api, pages

urlpatterns = [
    path("accounts/", include("indexer.accounts.sign_in")),
    path("site/", pages.site, name="site"),
    path("api/accounts/", api.AccountList.as_view()),
    path("api/accounts/<int:user_id>/", api.AccountDetail.as_view()),
    path("api/accounts/<int:user_id>/reset/", api.ResetAccess.as_view()),
]
