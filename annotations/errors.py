class Refusal(Exception):
    """Something that cannot be done as asked. The message is for the user, and names the file or the cause."""


class Conflict(Refusal):
    """The request rests on something that has changed since, such as a revision or an upload's offset."""


class TooLarge(Refusal):
    """More bytes were sent or announced than are allowed."""


class Unavailable(Refusal):
    """A service that the site depends on does not answer. The same request may work later."""
