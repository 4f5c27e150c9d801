"""Labels, lengths and lists as they are said in a sentence."""

import re
from collections.abc import Iterable

from django.utils.text import get_text_list

from annotations.segments import SECOND
from annotations.taxonomy.built_in import BUILT_IN

# Labels are usually written in title case, which does not show which of their words are names.
_PROPER_NAMES = {
    name.casefold(): name
    for name in """Babcock Billroth Calot Cooper Denonvilliers Descemet Douglas Endoloop Foley Gerota Hartmann Hasson
    Heller Henle Kocher LigaSure Luschka Maryland McBurney Meckel Morison Nissen Petersen Pringle Retzius Rocco Rouviere
    Rouvière Roux Santorini Toldt Toupet Treitz Veress Waldeyer Whipple Winslow""".split()  # noqa: SIM905
}
_INSTRUMENTS = re.compile(
    "((bipolar|clip|curved|harmonic|maryland|monopolar|needle|retrieval|specimen|suction|vessel) )*"
    "(applier|bag|bipolar|clipper|dissector|driver|forceps|grasper|holder|hook|irrigator|ligasure|monopolar|retractor"
    "|scalpel|scissors|sealer|shears|snare|stapler)"
)
_SPELLINGS = {wrong: right for each in BUILT_IN.values() for wrong, right in each.misspellings.items()}
_SMALL_WORDS = {"a", "an", "and", "at", "by", "for", "from", "in", "into", "of", "on", "or", "the", "to", "with"}
_NUMBERS = ["no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


def readable(name: str) -> str:
    """For the middle of a sentence: "CalotTriangleDissection" is "Calot triangle dissection", and "Hook" is "hook"."""
    spaced = re.sub(r"^(\d+\.)+\s*(?=[^\W\d])", "", _SPELLINGS.get(name, name)).replace("_", " ")
    words = spaced.split() or [name]
    if len(words) == 1 and words[0].casefold() not in _PROPER_NAMES:
        words = _camel_case_words(words[0])
    if len(words) > 1 and spaced.isupper() and max(map(len, words)) > 5:  # shouting, and not an abbreviation
        words = [word.lower() for word in words]
    # In "Incision of Scarpa fascia", whoever wrote the label has shown which words are names.
    in_sentence_case = words[-1].islower() and words[-1] not in _SMALL_WORDS
    return " ".join(word if index and in_sentence_case else _lowered(word) for index, word in enumerate(words))


def _camel_case_words(word: str) -> list[str]:
    def begins_one(at: int) -> bool:
        return word[at].isupper() and (word[at - 1].islower() or word[at + 1 : at + 3].islower())

    return "".join(" " * (at > 1 and begins_one(at)) + letter for at, letter in enumerate(word)).split()


def _lowered(word: str) -> str:
    """Abbreviations and letters, as in "LPAI" and "Port B", stay as they are."""

    def lowered(match: re.Match[str]) -> str:
        is_plain = match[0].istitle() and len(match[0]) > 1 and match[0].isalpha()
        return _PROPER_NAMES.get(match[0].casefold(), match[0].lower() if is_plain else match[0])

    return re.sub(r"\w+", lowered, word)


def is_instrument(name: str) -> bool:
    """Such as "specimen bag", but not "insert bag" or "dissection with hook"."""
    return bool(_INSTRUMENTS.fullmatch(name.casefold()))


def subject(name: str) -> str:
    return f"the {name}" if is_instrument(name) else name


def was(name: str) -> str:
    return "were" if name.endswith(("scissors", "shears", "forceps")) else "was"


def is_nothing(name: str) -> bool:
    """Such as "no instrument", which cannot be the subject of a sentence."""
    return name.startswith("no ") or name in ("none", "nothing")


def as_step(name: str) -> str:
    """A task such as "Pressure" names what is worked on, and not the work."""
    is_activity = " " in name or name.endswith(("ing", "ion", "sis", "val", "wal", "y", "ment", "out"))
    return name if is_activity else f"the {name} step"


def as_task(name: str) -> str:
    """A name on the second level, which may be an instrument or a step."""
    return subject(name) if is_instrument(name) else as_step(name)


def length(time_us: float, exact_below: int = 300) -> str:
    """To the minute, unless it is under so many seconds."""
    seconds = round(time_us / SECOND)
    if seconds < exact_below:
        units = zip(divmod(seconds, 60), ("min", "s"), strict=True)
    else:
        units = zip(divmod(round(seconds / 60), 60), ("h", "min"), strict=True)
    said = " ".join(f"{count} {unit}" for count, unit in units if count)
    return said.replace(" ", "\N{NO-BREAK SPACE}") or "under a second"


def percent(share: float) -> str:
    return "under 1%" if share < 0.005 else f"{share:.0%}"


def number(count: int) -> str:
    return _NUMBERS[count] if count < len(_NUMBERS) else f"{count:,}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{number(count)} {noun if count == 1 else plural or noun + 's'}"


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{number(count)} times")


def listed(phrases: Iterable[str], last: str = "and") -> str:
    """With a comma before the last, if "clipping and cutting" could otherwise be read as two."""
    items: list[str] = list(phrases)
    if len(items) > 1 and any(f" {last} " in each for each in items):
        return f"{', '.join(items[:-1])}, {last} {items[-1]}"
    return str(get_text_list(list(items), last))
