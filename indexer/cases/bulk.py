"""Doing one thing to many cases. Each succeeds or fails by itself, and doing it again changes nothing more."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404

from annotations import dealing, readings, review, timelines
from annotations.errors import Conflict, Refusal
from annotations.models import Case, Project, Status, User
from annotations.problems import explain
from indexer.cases import deletion, details
from indexer.models import Video
from indexer.prelabelling import versions

logger = logging.getLogger(__name__)

MAX_CASES = 200

Seen = dict[str, Any]  # a case's `id` and, if the person saw them, its `status` and `assignee_id`
Action = Callable[[Case, Seen], str | None]  # may return something that the person should know


@dataclass(frozen=True)
class Outcome:
    id: int
    name: str
    done: bool
    note: str
    now: Case | None


def run(project: Project, chosen: Sequence[Seen], action: Action) -> list[Outcome]:
    cases, outcomes = project.cases.select_related("project").in_bulk([seen["id"] for seen in chosen]), []
    for pk, seen in {seen["id"]: seen for seen in chosen}.items():
        name = str(cases.get(pk) or Case(pk=pk).stand_in)
        try:
            if pk not in cases:
                raise Http404("It has been deleted.")
            outcomes.append((pk, name, True, action(cases[pk], seen) or ""))
        except Exception as error:  # the reply must still say what was done to the others
            if not (problem := explain(error)):
                logger.exception("An action on case %s crashed.", pk)
            outcomes.append((pk, name, False, problem.detail if problem else "Something went wrong. Tell your admin."))
    now = project.cases.in_bulk(list(cases))
    return [Outcome(*outcome, now.get(outcome[0])) for outcome in outcomes]


def require_assigner(project: Project, user: User) -> None:
    if not project.is_led_by(user):
        raise PermissionDenied("Only the project's admins and surgeons may assign cases.")


def assign(user: User, assignee: User | None) -> Action:
    def action(case: Case, seen: Seen) -> None:
        previous = seen.get("assignee_id", case.assignee_id)
        review.assign(case, user, assignee, User.objects.filter(pk=previous).first() if previous else None)

    return action


def deal(project: Project, user: User) -> Action:
    if not dealing.people(project):
        raise Refusal("Nobody takes turns yet. An admin chooses who does, under Admin, then Members and settings.")

    def action(case: Case, seen: Seen) -> None:
        if not dealing.assign_in_turn(case, user):
            raise Refusal("It is assigned already." if case.status in dealing.WAITING else "It needs no annotator now.")

    return action


def read_blind(user: User) -> Action:
    return lambda case, seen: readings.start(case, user)


def edit_details(typed: dict[str, Any]) -> Action:
    return lambda case, seen: details.edit(case, typed, {})


def retag(add: str, remove: str) -> Action:
    added = ",".join(details.Details.typed("", None, add).tags)
    removed = ",".join(details.Details.typed("", None, remove).tags)
    # To the merge in `edit`, these are one person's changes to the tags, which leave all others alone.
    return lambda case, seen: details.edit(case, {"tags": added}, {"tags": removed})


def prelabel(project: Project, user: User) -> Action:
    versions.require_model(project)

    def action(case: Case, seen: Seen) -> None:
        if versions.queue_prelabels(project, [case], user):
            return
        if not Video.objects.filter(part__case=case).exists():
            raise Refusal("It has no video.")
        versions.require_prelabel_wanted(case)
        if case.holds_human_work and not timelines.awaits_labels(case):
            raise Refusal("People have labelled it.")
        raise Refusal("The active model has pre-labelled it already.")

    return action


def delete(user: User, *, keep_shared_exports: bool) -> Action:
    def action(case: Case, seen: Seen) -> str:
        case.refresh_from_db()
        if seen.get("status", case.status) != case.status:
            raise Conflict(f"Its status has become “{Status(case.status).label}” since you chose it.")
        learners = deletion.delete_case(case, user, case.name, keep_shared_exports=keep_shared_exports)
        return f"These learned from it, and will not forget it: {', '.join(learners)}." if learners else ""

    return action
