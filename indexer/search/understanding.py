"""What the words in the search box mean: which of them name something, and which comments hold them."""

import re
from dataclasses import dataclass
from itertools import dropwhile

import numpy as np

from annotations.errors import Refusal
from indexer.library.label_table import Mask
from indexer.search.lexicon import Fit, Fits, words
from indexer.search.vocabulary import Name, Names, Vocabulary

MAX_WORDS = 20
SHOWN_NAMES = 4
# These help to choose between names, as "Clipping and Cutting" and "bleeding events" do, but name nothing alone.
SMALL_WORDS = frozenset(["a", "an", "and", "at", "by", "during", "for", "in", "of", "on", "or", "the", "to", "with"])
# A word this long is taken for a misspelt name even if some comment spells it so too.
LONG_WORD = 7
THEN = re.compile(r"\b(?:then|followed by)\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Word:
    typed: str
    meant: str  # the name's word that it stands for
    written: str  # and the comment's
    is_small: bool
    in_names: Fits
    in_comments: Mask


class Understanding:
    """Two things are looked for: what has a name from each of the `terms`, and the comments that hold every word."""

    def __init__(self, vocabulary: Vocabulary, text: str) -> None:
        self.vocabulary, self.text = vocabulary, text
        self.then: Understanding | None = None
        self.words = read_words(vocabulary, text)
        terms, left = dict[int, list[Name]](), self.words  # by where each was typed
        while any(word.in_names.any() for word in left if not word.is_small):
            names, taken = _best_term(vocabulary.names, left)
            left = [word for word in left if word not in taken]
            # Nothing is two actions or two cases at once, so whoever names two means either. A case has many tags.
            same = (at for at, term in terms.items() if term[0].parameter == names[0].parameter != "tag")
            at = next(same, self.words.index(taken[0]))
            terms[at] = list(dict.fromkeys(terms.get(at, []) + names))
        self.terms = [terms[at] for at in sorted(terms)]
        self.unnamed = [word for word in left if not word.is_small]  # which must be in a comment on what is named
        self.comments = holding(vocabulary, [word for word in self.words if not word.is_small])

    @property
    def unknown_words(self) -> list[str]:
        return [word.typed for word in self.unnamed if not word.in_comments.any()]

    @property
    def without_unknown_words(self) -> str:
        known = [word for word in self.words if word.typed not in self.unknown_words]
        return " ".join(word.typed for word in dropwhile(lambda word: word.is_small, known))

    @property
    def subject(self) -> str:
        """A name for what is found. It leaves out cases and comments, since others will see it."""
        moments = (term for term in self.terms if not term[0].is_of_cases)
        names = [" or ".join(dict.fromkeys(name.text for name in term[:SHOWN_NAMES])) for term in moments]
        return ", ".join([*names, f"then {self.then.subject}"] if self.then else names)

    @property
    def summary(self) -> str:
        if self.unknown_words or not self.words:
            return f"No label, event, comment or case has “{' '.join(self.unknown_words) or self.text}”."
        phrases = [self._named] if self.terms else []
        if self.comments.any() or not self.terms:
            phrases.append(f"comments with {_quoted([word for word in self.words if not word.is_small])}")
        return f"Searched for {', and also for '.join(phrases)}."

    @property
    def _named(self) -> str:
        commented = [f"a comment with {_quoted(self.unnamed)}"] if self.unnamed else []
        joint = ", and " if any(len(term) > 1 for term in self.terms) else " and "
        named = joint.join([*map(_either, self.terms), *commented])
        return f"{named}, followed by {self.then._named}" if self.then else named


def understand(vocabulary: Vocabulary, text: str) -> Understanding:
    """“Then” between labels or events makes a sequence. Anywhere else it is a word of a comment."""
    if len(halves := THEN.split(text)) == 2:
        first, then = steps = [Understanding(vocabulary, half) for half in halves]
        if all(step.subject and not step.unnamed for step in steps):
            first.then, first.text = then, text
            first.comments = then.comments = holding(vocabulary, [])
            return first
    return Understanding(vocabulary, text)


def read_words(vocabulary: Vocabulary, text: str) -> list[Word]:
    if len(typed := list(dict.fromkeys(words(text)))) > MAX_WORDS:
        raise Refusal(f"Search for at most {MAX_WORDS} words.")
    small = {word for word in typed if word in SMALL_WORDS or _is_kind(vocabulary.names, word).any()}
    return [_read_word(vocabulary, word, word in small and len(small) < len(typed)) for word in typed]


def holding(vocabulary: Vocabulary, wanted: list[Word]) -> Mask:
    """The comments that hold all of these words, if there are any."""
    found = np.full(len(vocabulary.comments.texts), bool(wanted))
    for word in wanted:
        found &= word.in_comments
    return found


def _read_word(vocabulary: Vocabulary, typed: str, is_small: bool) -> Word:
    names, comments = vocabulary.names.lexicon, vocabulary.comments.lexicon
    meant, written, in_names, in_comments = typed, typed, names.fits(typed), comments.fits(typed)
    if is_small:
        fits = (
            (names.fits(typed.removesuffix("s")) == Fit.WHOLE)
            | (in_names == Fit.WHOLE)
            | _is_kind(vocabulary.names, typed)
        )
        return Word(typed, typed, typed, True, fits.astype(np.int8), in_comments > 0)
    if not in_names.any() and (len(typed) >= LONG_WORD or not in_comments.any()):
        in_names = names.fits(meant := names.correction(typed) or typed)
    if not in_comments.any():
        in_comments = comments.fits(written := meant if in_names.any() else comments.correction(typed) or typed)
    # The inside of a comment's word counts only if no word starts so, or "art" would find each "start".
    least = Fit.START if in_comments.max(initial=0) >= Fit.START else Fit.INSIDE
    return Word(typed, meant, written, False, in_names, in_comments >= least)


def _is_kind(names: Names, word: str) -> Mask:
    found: Mask = (names.kinds == word) | (names.kinds == word.removesuffix("s"))
    return found


def _best_term(names: Names, left: list[Word]) -> tuple[list[Name], list[Word]]:
    """The names that fit the most words, and those words. A name that is typed in full beats longer ones."""
    fits, small = np.array([word.in_names for word in left]), np.array([word.is_small for word in left])
    lengths, used = np.array([len(word.meant) for word in left]), fits > 0
    in_full = lengths @ np.where(small[:, None], used, fits == Fit.WHOLE) >= names.letters
    ceilings = np.array([[Fit.WHOLE if word.meant.isdigit() else Fit.START] for word in left])
    best = np.arange(len(names.all))
    for score in (used[~small].sum(0), np.minimum(fits, ceilings)[~small].sum(0), used[small].sum(0), in_full):
        best = best[score[best] == score[best].max()]
    taken = used[:, best[0]]
    found = [names.all[place] for place in best[(used[:, best] == taken[:, None]).all(0)]]
    alike = [name for name in found if name.is_of_cases == found[0].is_of_cases]
    return alike, [word for word, is_taken in zip(left, taken, strict=True) if is_taken]


def _either(term: list[Name]) -> str:
    kinds = [None, *(name.kind for name in term)]
    phrases = [
        f"“{name.text}”" if name.kind == before else f"the {name.kind.lower()} “{name.text}”"
        for name, before in zip(term[:SHOWN_NAMES], kinds, strict=False)
    ]
    return " or ".join(phrases + ([f"{len(term) - SHOWN_NAMES:,} more"] if len(term) > SHOWN_NAMES else []))


def _quoted(wanted: list[Word]) -> str:
    return f"“{' '.join(word.written for word in wanted)}”"
