"""Finding a typed word in many short texts, whatever its letter case and accents, whole or in part."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

Fits = NDArray[np.int8]

_WORD = re.compile(r"[^\W_]+")
_NUMBERED = re.compile(r"\b([^\W\d]+)(\d+)\b")  # video01
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_ENDING = re.compile(r"(?<=[a-z]{4})(e|ed|es|s)$")  # so that “suture” finds “suturing”
_PLAIN_LETTERS = str.maketrans({"_": " ", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i"})  # noqa: RUF001


class Fit(IntEnum):
    NONE = 0
    INSIDE = 1
    START = 2
    WHOLE = 3


def words(text: str) -> list[str]:
    folded = _unaccented(text).casefold().translate(_PLAIN_LETTERS)
    return _WORD.findall(_NUMBERED.sub(r"\1 \2", folded))


class Lexicon:
    def __init__(self, texts: Sequence[str], *, are_names: bool) -> None:
        """A name is also known with its words run together, so that “specimenbag” finds “Specimen Bag”."""
        self._size = len(texts)
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, text in enumerate(texts):
            for word in _known_by(text, are_names):
                self._places[word].append(place)
        self._words = sorted(self._places, key=lambda word: (-len(self._places[word]), word))

    def fits(self, typed: str) -> Fits:
        """How well a word fits each text."""
        stem = _ENDING.sub("", typed)
        inside = [word for word in self._words if stem in word]
        by_fit = {
            Fit.INSIDE: inside if len(typed) > 2 or not (typed.isascii() and typed.isalpha()) else [],
            Fit.START: [] if typed.isdigit() else [word for word in inside if word.startswith(stem)],
            Fit.WHOLE: [typed, _number(typed)],
        }
        fits = np.zeros(self._size, np.int8)
        for fit, known in by_fit.items():
            fits[np.fromiter(chain.from_iterable(self._places.get(word, ()) for word in known), np.int64)] = fit
        return fits

    def correction(self, typed: str) -> str | None:
        """The nearest word, or the commonest of several. What was typed may also be a misspelt start of it."""
        if len(typed) < 3 or not typed.isalpha():
            return None
        if len(typed) == 3:  # too short for any typo but a missed letter
            return next((word for word in self._words if len(word) == 4 and OSA.distance(typed, word) == 1), None)
        lengths = (None, len(typed), len(typed) + 1) if len(typed) > 4 else (None,)
        for edits in range(1, 3 if len(typed) > 7 else 2):
            for length in lengths:
                starts = [word[:length] for word in self._words]
                if found := process.extractOne(typed, starts, scorer=OSA.distance, score_cutoff=edits):
                    return self._words[found[2]]
        return None


@lru_cache(maxsize=2**16)
def _known_by(text: str, is_name: bool) -> tuple[str, ...]:
    plain = words(text)
    known = {*plain, *words(_CAMEL.sub(" ", _unaccented(text))), *map(_number, plain)}
    return tuple(known | {"".join(plain)} if is_name else known)


def _number(word: str) -> str:
    """So that 7 is 007."""
    return word.lstrip("0") or "0" if word.isdigit() else word


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    return "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
