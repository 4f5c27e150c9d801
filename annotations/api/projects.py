from typing import Any

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations import projects
from annotations.api.base import ScopedView
from annotations.errors import Conflict
from annotations.models import Membership, Project, Role, User
from annotations.taxonomy import adding
from annotations.taxonomy.built_in import BUILT_IN_NAMES


class ProjectSerializer(serializers.ModelSerializer[Project]):
    built_in_taxonomy = serializers.ChoiceField(BUILT_IN_NAMES, allow_blank=True, required=False)

    class Meta:
        model = Project
        fields = [
            *("id", "name", "built_in_taxonomy", "sampling_interval_us", "required_approvals"),
            *("detects_out_of_body", "blind_share", "blind_with_prelabel", "surgeons_seen_by", "synthetic"),
        ]
        read_only_fields = ["synthetic"]


class NewProjectSerializer(ProjectSerializer):
    copy_labels_from = serializers.PrimaryKeyRelatedField(
        queryset=Project.objects.all(), write_only=True, required=False, allow_null=True
    )  # whoever makes projects sees them all

    class Meta(ProjectSerializer.Meta):
        fields = [*ProjectSerializer.Meta.fields, "copy_labels_from"]

    @transaction.atomic
    def create(self, validated_data: dict[str, Any]) -> Project:
        source = validated_data.pop("copy_labels_from", None)
        project = projects.save_project(Project(**validated_data))
        if source:
            adding.add(project, adding.Offer.of_project(source))
            project.refresh_from_db()
        return project


class SettingsSerializer(ProjectSerializer):
    was = serializers.DictField(
        write_only=True, default=dict, help_text="The values that you mean to replace. 409 if one has changed since."
    )

    class Meta(ProjectSerializer.Meta):
        fields = [*ProjectSerializer.Meta.fields, "was"]

    def validate_was(self, values: dict[str, Any]) -> Any:
        return ProjectSerializer(partial=True).to_internal_value(values)


class ProjectList(ScopedView, generics.ListCreateAPIView[Project]):
    """Your projects. Only site admins make new ones."""

    model = Project
    serializer_class = NewProjectSerializer

    def create(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        self.user.require_site_admin("make a project")
        response = super().create(request, *args, **kwargs)
        detection = "" if response.data["detects_out_of_body"] else ", with out-of-body detection off"
        return self.noted(response, response.data["name"] + detection)


class ProjectDetail(ScopedView, generics.RetrieveUpdateAPIView[Project]):
    """A project's settings, which its admins can change."""

    model = Project
    serializer_class = SettingsSerializer

    def update(self, request: Request, *args: Any, partial: bool = False, **kwargs: Any) -> Response:
        project = self.project(Role.ADMIN)
        serializer = SettingsSerializer(project, data=request.data, partial=partial)
        serializer.is_valid(raise_exception=True)
        seen = serializer.validated_data.pop("was", {})
        try:
            changes = projects.change_settings(project, serializer.validated_data, seen)
        except Conflict as conflict:
            return Response({"detail": str(conflict), "current": serializer.data}, status.HTTP_409_CONFLICT)
        return self.noted(Response(serializer.data), projects.describe_settings(changes) or "nothing was different")


class MemberSerializer(serializers.ModelSerializer[Membership]):
    id = serializers.IntegerField(source="user_id", read_only=True)
    username = serializers.CharField(source="user.username", max_length=150)
    name = serializers.CharField(source="user.name", read_only=True)
    new_account = serializers.BooleanField(write_only=True, default=False)
    invitation = serializers.URLField(read_only=True, help_text="For a new account: where its owner sets a password.")
    email = serializers.EmailField(
        write_only=True, allow_blank=True, default="", max_length=254, help_text="Where a new account's link is sent."
    )
    advice = serializers.CharField(read_only=True, help_text="With an invitation: whether it is being emailed.")

    class Meta:
        model = Membership
        fields = ["id", "username", "name", "role", "new_account", "email", "invitation", "advice"]


class MemberList(ScopedView, generics.ListAPIView[Membership]):
    """A project's members."""

    queryset = Membership.objects.none()
    serializer_class = MemberSerializer
    pagination_class = None

    def get_queryset(self) -> Any:
        return self.project().memberships.select_related("user")

    def post(self, request: Request, pk: int) -> Response:
        """Adds a member, invites a new one, or changes a role. A repeated invitation gives a link again. For admins."""
        project, data = self.project(Role.ADMIN), self.valid(MemberSerializer)
        membership, invitation = projects.set_member(
            project,
            self.user,
            data["user"]["username"],
            data["role"],
            new_account=data["new_account"],
            email=data["email"],
        )
        link = _invitation(request, membership.user, invitation) if invitation else {}
        note = f"invited {membership}" if invitation else str(membership)
        return self.noted(Response({**MemberSerializer(membership).data, **link}), note)


class MemberView(ScopedView):
    def membership(self) -> Membership:
        # Not `user=user_id`: Django lets a number that is too large for a foreign key reach the database.
        person = User.objects.filter(pk=self.kwargs["user_id"])
        return generics.get_object_or_404(self.project(Role.ADMIN).memberships, user__in=person)


class RoleSerializer(serializers.Serializer[Any]):
    role = serializers.ChoiceField(Role.choices)


class MemberDetail(MemberView):
    @extend_schema(request=RoleSerializer, responses=MemberSerializer)
    def patch(self, request: Request, pk: int, user_id: int) -> Response:
        """Changes a member's role. For admins."""
        membership = self.membership()
        projects.change_role(membership, self.valid(RoleSerializer)["role"])
        return self.noted(Response(MemberSerializer(membership).data), str(membership))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int, user_id: int) -> Response:
        """Removes a member. Their revisions, approvals and comments stay. For admins."""
        membership = self.membership()
        projects.remove_member(membership)
        return self.noted(Response(status=status.HTTP_204_NO_CONTENT), str(membership))


class Invitation(MemberView):
    @extend_schema(request=None, responses=MemberSerializer)
    def post(self, request: Request, pk: int, user_id: int) -> Response:
        """Replaces the invitation of someone who has not used theirs. For admins of all that person's projects."""
        membership = self.membership()
        link = _invitation(request, membership.user, projects.invite_again(self.user, membership.user))
        return self.noted(Response({**MemberSerializer(membership).data, **link}), str(membership))


def _invitation(request: Request, user: User, path: str) -> dict[str, str]:
    return {"invitation": request.build_absolute_uri(path), "advice": projects.hand_over_link(user)}
