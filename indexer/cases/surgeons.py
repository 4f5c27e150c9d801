"""Tying the surgeon's name on cases to an account."""

from django.db import transaction

from annotations.errors import Refusal
from annotations.models import Membership


@transaction.atomic
def tie(membership: Membership, name: str) -> None:
    """An empty name unties. Only a name that some case has will do, so a slip of the keyboard ties nobody."""
    project = membership.project
    project.lock()
    if name:
        if not (case := project.cases.filter(surgeon__iexact=name).first()):
            raise Refusal(f"No case has the surgeon “{name}”. Enter the name in a case's details first.")
        name = case.surgeon
        if other := project.memberships.filter(operates_as__iexact=name).exclude(pk=membership.pk).first():
            raise Refusal(f"{other.user.name} already operates as “{name}”. Untie that account first.")
    membership.operates_as = name
    membership.save(update_fields=["operates_as"])
