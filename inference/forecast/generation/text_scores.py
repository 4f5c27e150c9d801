"""How well pictures match the words of the label that they were drawn for: CLIPScore and R-precision."""

from collections.abc import Sequence

import numpy as np

from inference.features.field_of_view import FieldOfView
from inference.forecast.loop import Image
from inference.forecast.tree import Tree
from inference.recording import Labels
from inference.screening.clip import Clip
from inference.screening.scene import MODEL

SENTENCE = "an endoscopic picture of surgery: {}"
MAX_BYTES = 60  # of a name, since CLIP reads only 77 tokens
SIZE, BATCH = (224, 224), 16


class Wording:
    """A label is put into words by its last name, which is what a picture can show of it."""

    def __init__(self, tree: Tree) -> None:
        folder = MODEL.folder()
        self._clip = Clip(*(folder / file for file in MODEL.files))
        names, self._name_of = np.unique([path[-1] for path in tree.paths], return_inverse=True)
        words = (name.encode()[:MAX_BYTES].decode(errors="ignore") for name in names.tolist())
        self._sentences = self._clip.embed_sentences(list(map(SENTENCE.format, words)))

    def scores(self, pictures: Sequence[Image] | Image, states: Labels) -> dict[str, float]:
        """CLIPScore is 100 times the cosine. R-precision is how often the right name is the nearest of all."""
        views = np.concatenate([FieldOfView().crop([picture], *SIZE) for picture in pictures])
        embedded = [self._clip.embed_pictures(views[first : first + BATCH]) for first in range(0, len(views), BATCH)]
        cosines, right = np.vstack(embedded) @ self._sentences.T, self._name_of[states]
        return {
            "clip_score": float(100 * cosines[np.arange(len(right)), right].clip(min=0).mean()),
            "r_precision": float((cosines.argmax(axis=1) == right).mean()),
        }
