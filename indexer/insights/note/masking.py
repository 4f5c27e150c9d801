"""Keeping what a file or a hidden case is called, which is often the patient, out of the words that people type."""

import re
from pathlib import PurePath

from annotations import viewer
from annotations.models import Case
from indexer.insights.note import words
from indexer.library.label_table import LabelTable
from indexer.models import ReplacedVideo, Video

WITHHELD = "[withheld]"


class NameMask:
    def __init__(self, case: Case, labels: LabelTable) -> None:
        # A file may be named after the operation too.
        vocabulary = [case.project.name, *(words.readable(name) for names in labels.names for name in names)]
        self._harmless = viewer.telling_words(" ".join(vocabulary))
        files = [name for part in case.parts.all() for name in (part.name, *part.aliases)]
        # A part keeps its name when it is given another video.
        files += [each.path.name for kind in (Video, ReplacedVideo) for each in kind.objects.filter(part__case=case)]
        names = {*files, *(PurePath(name).stem for name in files), *[case.name] * case.private_name}
        self._names = {name for name in names if viewer.telling_words(name) - self._harmless}

    def __call__(self, text: str) -> str:
        """Whole names, and enough of one to give it away: "Jane Doe" for DOE_Jane_001.mp4."""
        typed = viewer.telling_words(text) - self._harmless
        given_away = " ".join(name for name in self._names if viewer.gives_away(" ".join(typed), name))
        secrets = typed & viewer.telling_words(given_away)
        for name in sorted(self._names, key=len, reverse=True):
            text = re.sub(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", WITHHELD, text, flags=re.IGNORECASE)
        return re.sub(
            r"[^\W\d_]+|\d+", lambda word: WITHHELD if viewer.telling_words(word[0]) & secrets else word[0], text
        )
