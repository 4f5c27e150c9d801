"""A project's webhook. All of it is for admins."""

from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.models import Role
from indexer.models import Webhook
from indexer.notifications import webhooks


class WebhookSerializer(serializers.ModelSerializer[Webhook]):
    url = serializers.CharField(write_only=True, max_length=4000, help_text="It is never shown again.")
    problem = serializers.CharField(read_only=True, help_text="Why messages are waiting, if they are.")

    class Meta:
        model = Webhook
        fields = ["url", "service", "host", "problem"]
        read_only_fields = ["host"]


class WebhookDetail(ScopedView):
    serializer_class = WebhookSerializer

    def get(self, request: Request, pk: int) -> Response:
        """The webhook, without its address."""
        return Response(WebhookSerializer(generics.get_object_or_404(Webhook, project=self.project(Role.ADMIN))).data)

    def put(self, request: Request, pk: int) -> Response:
        """Sets the webhook, after posting a greeting to it. Its host must be in SCOPELINE_WEBHOOK_HOSTS."""
        webhook = webhooks.connect(self.project(Role.ADMIN), **self.valid(WebhookSerializer))
        return self.noted(Response(WebhookSerializer(webhook).data), str(webhook))

    def delete(self, request: Request, pk: int) -> Response:
        """Forgets the address, and any messages that are waiting for it."""
        Webhook.objects.filter(project=self.project(Role.ADMIN)).delete()
        return Response(status=status.HTTP_204_NO_CONTENT)
