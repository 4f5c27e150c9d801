"""A case as it could be known at each second. A pre-label is made from the whole recording, so it is left out."""

from copy import copy
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from annotations.models import Case, Revision, Timeline
from annotations.segments import union
from annotations.taxonomy.lookup import Taxonomy
from indexer.forecasting import causal
from indexer.forecasting.seconds import CaseSeconds
from inference.recording import UNLABELLED

Origin = Literal["person", "prelabel"]


class SecondsSoFar(CaseSeconds):
    """Its `label_ids` are what forecasts start from: a person's where there are any, and else the causal pre-label's.

    With `as_it_looked`, they all are the causal pre-label's. `timeline` has the revision's own labels.
    """

    def __init__(self, case: Case, revision: Revision, taxonomy: Taxonomy, *, as_it_looked: bool = False) -> None:
        super().__init__(case, revision, taxonomy)
        self.from_model = (self.label_ids != UNLABELLED) & (as_it_looked | ~self._is_persons())
        self.timeline: CaseSeconds = copy(self)
        self.as_it_looked = as_it_looked
        self.causal = causal.stored(self.timeline)
        self.label_ids = np.where(self.from_model, self.causal.label_ids if self.causal else UNLABELLED, self.label_ids)

    def _is_persons(self) -> NDArray[np.bool_]:
        """A segment without a confidence is a person's, even if they have not watched all of it."""
        if self.by_person.all() or self.revision.timeline.kind == Timeline.Kind.PRELABEL:
            return self.by_person
        own = [segment for segment in self.content.segments if segment.confidence is None]
        return self.by_person | self.mask(union(own))

    @property
    def model_learned_from_case(self) -> bool:
        return bool(self.causal and self.causal.learned_from_case)

    def origin(self, second: int) -> Origin:
        return "prelabel" if self.from_model[second] else "person"

    def awaits_model(self, second: int) -> bool:
        return not self.causal and 0 <= second < self.count and bool(self.from_model[second])
