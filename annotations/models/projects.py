from typing import Any, Self, TypeVar

from django.contrib.auth.models import AbstractUser, AnonymousUser
from django.core.exceptions import PermissionDenied
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models, transaction
from django.db.models.functions import Lower
from django.urls import reverse
from knox.models import AuthToken

from annotations import viewer
from annotations.segments import SECOND

M = TypeVar("M", bound=models.Model, covariant=True)


class User(AbstractUser):
    """A superuser is the site's admin: they make projects, and are an admin of every one."""

    _password: str | None  # Django keeps a new password here until it is saved

    def save(self, *args: Any, **options: Any) -> None:
        """Whoever knew the old password may have made a token, so a new password ends them all."""
        has_new_password = self._password is not None
        super().save(*args, **options)
        if has_new_password:
            AuthToken.objects.filter(user=self).delete()

    @property
    def is_invited(self) -> bool:
        """Nobody has ever used this account."""
        return self.is_active and not self.last_login and not self.has_usable_password()

    @property
    def name(self) -> str:
        return self.get_full_name() or self.username

    def require_site_admin(self, deed: str = "do this") -> None:
        if not self.is_superuser:
            raise PermissionDenied(f"Only site admins may {deed}.")


class ScopedQuerySet(models.QuerySet[M]):
    """Rows that belong to a project. The model's `project_lookup` is the path from a row to that project's id."""

    def visible_to(self, user: User | AnonymousUser) -> Self:
        """The one permission gate: every page and API route reads its rows through this."""
        if not user.is_authenticated:
            return self.none()
        if user.is_superuser:
            return self.all()
        lookup = self.model.project_lookup  # type: ignore[attr-defined]
        return self.filter(**{f"{lookup}__in": user.memberships.values("project")})


class SharedManager(models.Manager[M]):
    """For rows that can be one person's secret. The model's `private_lookup` is the path from a row to that person.

    Only `visible_to` finds a private row, and only for its owner. So no job, command, export or admin can.
    """

    def get_queryset(self) -> ScopedQuerySet[M]:
        return self._all().filter(**{self.model.private_lookup: None})  # type: ignore[attr-defined]

    def visible_to(self, user: User | AnonymousUser) -> ScopedQuerySet[M]:
        """From the whole table, so call it on `objects` and then filter."""
        owner = self.model.private_lookup  # type: ignore[attr-defined]
        return self._all().visible_to(user).filter(models.Q(**{owner: None}) | models.Q(**{owner: user.pk}))

    def _all(self) -> ScopedQuerySet[M]:
        return ScopedQuerySet(self.model, using=self._db)


class Role(models.TextChoices):
    ADMIN = "admin"
    SURGEON = "surgeon"
    ANNOTATOR = "annotator"


class Audience(models.TextChoices):
    ADMINS = "admins"
    SURGEONS = "surgeons", "Admins and all surgeons"
    MEMBERS = "members", "Every member"


class Project(models.Model):
    """One kind of operation."""

    name = models.CharField(max_length=200)
    built_in_taxonomy = models.CharField(max_length=50, blank=True)
    sampling_interval_us = models.PositiveIntegerField(
        default=SECOND, validators=[MinValueValidator(SECOND // 10), MaxValueValidator(60 * SECOND)]
    )
    required_approvals = models.PositiveSmallIntegerField(
        default=1, validators=[MinValueValidator(1), MaxValueValidator(10)]
    )
    detects_out_of_body = models.BooleanField(default=True, help_text="Off only for video that is not endoscopic.")
    blind_share = models.PositiveSmallIntegerField(
        default=0, validators=[MaxValueValidator(100)], help_text="The percentage of new cases that two read blind."
    )
    blind_with_prelabel = models.BooleanField(default=False, help_text="Blind readers start from the pre-label.")
    surgeons_seen_by = models.CharField(
        max_length=20,
        choices=Audience,
        default=Audience.ADMINS,
        help_text="Who sees who operated on each case, and so figures by surgeon. Everyone sees their own.",
    )
    synthetic = models.BooleanField(default=False, help_text="The video is generated, not of real operations.")
    created_at = models.DateTimeField(auto_now_add=True)

    project_lookup = "pk"
    objects = ScopedQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"), name="one_project_per_name", violation_error_message="A project has this name already."
            )
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **options: Any) -> None:
        is_new = self._state.adding
        with transaction.atomic(savepoint=False):
            super().save(*args, **options)
            if is_new:
                self.event_types.create(name="Out of body", key="X", colour="#999999", out_of_body=True)

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.pk])

    def lock(self) -> None:
        """Reloads the project, and keeps others from changing it or its members until the transaction ends."""
        self.refresh_from_db(from_queryset=Project.objects.select_for_update(no_key=True))

    def grants(self, user: User, role: Role) -> bool:
        return (role == Role.ADMIN and user.is_superuser) or self.memberships.filter(user=user, role=role).exists()

    def is_led_by(self, user: User) -> bool:
        """Its admins and surgeons share out the work."""
        return self.grants(user, Role.ADMIN) or self.grants(user, Role.SURGEON)

    def stand_ins(self) -> dict[str, str]:
        """What the viewer is shown in place of each private case name."""
        if viewer.sees_file_names(self.pk):
            return {}
        return {case.name: case.stand_in for case in self.cases.filter(private_name=True).only("name", "project")}

    def surgeons(self) -> list[str]:
        """The names on its cases that the viewer may see."""
        names = self.cases.exclude(surgeon="").order_by("surgeon").values_list("surgeon", flat=True).distinct()
        return [name for name in names if viewer.sees_surgeon(self.pk, name)]

    def require(self, user: User, role: Role) -> None:
        if not self.grants(user, role):
            raise PermissionDenied(f"Only the project's {role}s may do this.")


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)
    operates_as = models.CharField(
        max_length=100, blank=True, help_text="The surgeon's name on the cases that are this member's own."
    )

    project_lookup = "project"
    objects = ScopedQuerySet.as_manager()

    class Meta:
        ordering = ["user__username"]
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_per_member")]

    def __str__(self) -> str:
        return f"{self.user} ({self.role})"


def people_of(project: Project | models.OuterRef) -> models.QuerySet[User]:
    """Those who can open its cases."""
    return User.objects.filter(models.Q(memberships__project=project) | models.Q(is_superuser=True), is_active=True)
