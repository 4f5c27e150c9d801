"""Projects and their members."""

from typing import Any, TypeVar

from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Model, QuerySet
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from annotations import detection, review
from annotations.errors import Conflict, Refusal
from annotations.models import Audience, Case, Membership, Project, Role, User
from annotations.segments import SECOND
from annotations.signals import invited
from annotations.taxonomy.editing import adopt_built_in

M = TypeVar("M", bound=Model)


def project_named(name: str) -> Project | None:
    return _named(Project.objects.all(), "name", name.strip())


def user_named(username: str) -> User | None:
    return _named(User.objects.all(), "username", username)


def find_project(name: str) -> Project:
    if project := project_named(name):
        return project
    known = ", ".join(Project.objects.values_list("name", flat=True)) or "none yet"
    raise Refusal(f"There is no project named “{name}”. Projects: {known}.")


def find_case(project: Project, name: str) -> Case:
    if case := project.cases.filter(name=name).first():
        return case
    raise Refusal(f"{project} has no case named “{name}”.")


@transaction.atomic
def save_project(project: Project) -> Project:
    """Stores a new or changed project, with what follows from its settings."""
    stored = Project.objects.filter(pk=project.pk).first() or Project()
    if project.name != stored.name and Project.objects.filter(name__iexact=project.name).exclude(pk=stored.pk).exists():
        raise Refusal(f"“{project}”: A project has this name already.")
    save_valid(project)
    # Only when it is newly chosen, so that the labels which an admin has deleted do not come back.
    if project.built_in_taxonomy and project.built_in_taxonomy != stored.built_in_taxonomy:
        adopt_built_in(project, project.built_in_taxonomy)
    if stored.pk and project.detects_out_of_body != stored.detects_out_of_body:
        detection.follow_switch(project)
    review.recount_approvals(project)
    return project


@transaction.atomic
def change_settings(project: Project, settings: dict[str, Any], seen: dict[str, Any]) -> dict[str, Any]:
    """Changes only these settings, and returns those that were different.

    `seen` holds the values that the caller took them to have.
    """
    project.lock()
    changes = {name: value for name, value in settings.items() if value != getattr(project, name)}
    if any(name in seen and seen[name] != getattr(project, name) for name in changes):
        now = describe_settings({name: getattr(project, name) for name in changes})
        raise Conflict(f"Nothing was saved, because someone else has just set {now}. Save again to replace that.")
    for name, value in changes.items():
        setattr(project, name, value)
    save_project(project)
    return changes


def describe_settings(settings: dict[str, Any]) -> str:
    return ", ".join(_describe_setting(name, value) for name, value in settings.items())


def _describe_setting(name: str, value: Any) -> str:
    if name == "sampling_interval_us":
        return f"the sampling interval to {value / SECOND:g} s"
    if name == "detects_out_of_body":
        return f"out-of-body detection to {'on' if value else 'off'}"
    if name == "blind_share":
        return f"the share of new cases that are read blind to {value}%"
    if name == "blind_with_prelabel":
        return f"blind reading to {'with' if value else 'without'} the pre-label"
    if name == "surgeons_seen_by":
        return f"who sees figures by surgeon to {Audience(value).label.lower()}"
    return f"the {name.replace('_', ' ')} to “{value}”"


@transaction.atomic
def set_member(
    project: Project, admin: User, username: str, role: Role, *, new_account: bool, email: str = ""
) -> tuple[Membership, str | None]:
    """Gives a user a role. For a new account, also returns the path at which its owner sets a password.

    The caller says which is meant, so that a namesake's account is never let in by accident.
    """
    project.lock()
    user = user_named(username)
    if user is None:
        if not new_account:
            raise Refusal(f"There is no account named “{username}”. To invite a new person, ask for a new account.")
        user = User(username=username)
        user.set_unusable_password()
        save_valid(user)
    elif new_account and not (project.memberships.filter(user=user, role=role).exists() and may_invite(admin, user)):
        raise Refusal(f"Someone has the username “{user}” already. Choose another, or add that account as it is.")
    if email and email != user.email:
        if not new_account:
            raise Refusal(f"{user} has an account, and chooses its email address. Leave the address empty.")
        user.email = email  # which ends any link that went to another
        user.save(update_fields=["email"])
    if role != Role.ADMIN:
        _keep_an_admin(project, user)
    membership, _ = project.memberships.update_or_create(user=user, defaults={"role": role})
    return membership, password_link(user) if new_account else None


@transaction.atomic
def change_role(membership: Membership, role: Role) -> None:
    """Unlike `set_member`, this never brings back someone who has been removed."""
    membership.project.lock()
    if role != Role.ADMIN:
        _keep_an_admin(membership.project, membership.user)
    membership.role = role
    membership.save(update_fields=["role"])


def may_invite(admin: User, user: User) -> bool:
    """The link opens the account, so the account must be unused, and lead nowhere that the admin does not rule."""
    if not user.is_invited or user.is_superuser:
        return False
    return all(membership.project.grants(admin, Role.ADMIN) for membership in user.memberships.all())


@transaction.atomic
def invite_again(admin: User, user: User) -> str:
    """Returns a new link, and ends the earlier ones."""
    user.refresh_from_db(from_queryset=User.objects.select_for_update(no_key=True))
    if not may_invite(admin, user):
        raise Refusal(f"The account of {user} is in use, closed or in another project too. A site admin can reset it.")
    user.set_unusable_password()
    user.save(update_fields=["password"])
    return password_link(user)


@transaction.atomic
def remove_member(membership: Membership) -> None:
    membership.project.lock()
    _keep_an_admin(membership.project, membership.user)
    membership.project.cases.filter(assignee=membership.user).update(assignee=None)
    membership.delete()


def password_link(user: User) -> str:
    """A path that works once, and for three days."""
    user_id = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("set-password", args=[user_id, default_token_generator.make_token(user)])


def hand_over_link(user: User, *, by_email: bool = True) -> str:
    """Has the user's password link emailed if it can be, and returns what is left for the admin to do."""
    if by_email and any(will_send for _, will_send in invited.send(User, user=user)):
        return f"An email is on its way to {user.email}. If it does not arrive, send this one-time link to {user}"
    return f"Send this one-time link to {user}"


def save_valid(row: Model) -> None:
    try:
        row.full_clean()
    except ValidationError as error:
        raise Refusal(f"“{str(row)[:60]}”: {' '.join(error.messages)}") from error
    row.save()


def _named(rows: QuerySet[M], field: str, name: str) -> M | None:
    """In any letter case, but an older site may hold both “Ödem” and “ödem”."""
    return rows.filter(**{field: name}).first() or rows.filter(**{f"{field}__iexact": name}).first()


def _keep_an_admin(project: Project, leaving: User) -> None:
    admins = project.memberships.filter(role=Role.ADMIN).values_list("user", flat=True)
    if list(admins) == [leaving.pk] and not leaving.is_superuser:
        raise Refusal(f"{leaving} is the project's only admin. Make someone else an admin first.")
