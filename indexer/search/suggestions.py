"""What the last words in the search box may be the start of."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from django.utils.text import Truncator

from indexer.search.lexicon import words
from indexer.search.understanding import Word, holding, read_words
from indexer.search.vocabulary import Vocabulary

NAMES, COMMENTS = 8, 3
COMMENT_WORDS = 10


@dataclass(frozen=True)
class Suggestion:
    q: str
    name: str
    kind: str


def suggest(vocabulary: Vocabulary, text: str) -> list[Suggestion]:
    read = {word.typed: word for word in read_words(vocabulary, text)}
    typed, names = text.split(), list[Suggestion]()
    for kept in range(len(typed)):
        last = [read[word] for word in words(" ".join(typed[kept:])) if word in read]
        if names := _names(vocabulary, typed[:kept], last):
            break
    return names + _comments(vocabulary, [word for word in read.values() if not word.is_small])


def _names(vocabulary: Vocabulary, kept: list[str], last: list[Word]) -> list[Suggestion]:
    if all(word.is_small for word in last):
        return []
    fits = np.array([word.in_names for word in last])
    places = np.flatnonzero(fits.all(0))
    best = places[np.argsort(-fits[:, places].sum(0), kind="stable")[:NAMES]]
    found = [vocabulary.names.all[place] for place in best]
    # Where a phase and an action share a name, its kind tells them apart.
    uses = Counter(name.text.casefold() for name in vocabulary.names.all)
    kinds = [[name.kind.lower()] if uses[name.text.casefold()] > 1 else [] for name in found]
    return [
        Suggestion(" ".join([*kept, name.text, *kind]), name.text, name.kind)
        for name, kind in zip(found, kinds, strict=True)
    ]


def _comments(vocabulary: Vocabulary, wanted: list[Word]) -> list[Suggestion]:
    texts = Counter(vocabulary.comments.texts[place] for place in np.flatnonzero(holding(vocabulary, wanted)))
    excerpts = dict.fromkeys(_excerpt(text, wanted[0]) for text, _ in texts.most_common(COMMENTS))
    return [Suggestion(excerpt, excerpt, "Comment") for excerpt in excerpts]


def _excerpt(text: str, word: Word) -> str:
    """A few words from just before this one, since a whole comment may be too long to search for."""
    pieces = text.split()
    at = next((place for place, piece in enumerate(pieces) if word.written in "".join(words(piece))), 0)
    return Truncator(" ".join(pieces[max(0, at - 3) :][:COMMENT_WORDS])).chars(100, truncate="")
