"""What a draft is made of."""

from dataclasses import dataclass, field

from django.utils.text import capfirst


@dataclass
class Drafted:
    """One sentence, or the caption of a picture of its moment."""

    key: str  # within its paragraph: what it is about, whatever it says
    text: str
    time_us: int
    claim: str = ""  # what must stay the same for an edit of it to hold, if that is less than the whole text
    is_picture: bool = False

    def __post_init__(self) -> None:
        if self.text.split()[0].islower():  # and not "pH"
            self.text = str(capfirst(self.text))
        self.claim = self.claim or self.text


@dataclass
class DraftParagraph:
    key: str
    heading: str
    sentences: list[Drafted] = field(default_factory=list)
