from collections.abc import Iterable
from typing import Literal

from django.dispatch import Signal

from annotations.models import Case, User

# Someone has changed how they get into their own account. It carries `user`, and `what` in words for the log.
access_changed = Signal()
# A `case` is about to be read without its pre-label; and a `user` has made such a case an ordinary one again.
prelabel_withheld = Signal()
prelabel_released = Signal()
# This `user` needs a link with which to set a password. A receiver answers whether it will send one.
invited = Signal()
# Sent inside the transaction that makes it true, so that a message is stored with the deed or not at all.
announced = Signal()


def announce(
    topic: Literal["assigned", "submitted", "sent_back", "replied"], case: Case, people: Iterable[User], by: User | None
) -> None:
    """Something has happened to a case that these people would want to hear of, unless they did it themselves."""
    announced.send(Case, topic=topic, case=case, people=people, by=by)
