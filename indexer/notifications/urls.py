from django.urls import path

from indexer.notifications import api, pages

urlpatterns = [
    path("accounts/email/", pages.email_settings, name="email-settings"),
    path("accounts/forgotten/", pages.forgotten_password, name="forgotten-password"),
    path("api/projects/<int:pk>/webhook/", api.WebhookDetail.as_view(), name="webhook"),
]
