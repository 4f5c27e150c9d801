"""A case as it could be known at each second. A pre-label is made from the whole recording, so it is left out."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from annotations.models import Case, Revision, Timeline
from annotations.segments import union
from annotations.taxonomy.lookup import Taxonomy
from indexer.forecasting import causal
from indexer.forecasting.seconds import CaseSeconds
from inference.recording import UNLABELLED, Labels

Origin = Literal["person", "prelabel"]


class SecondsSoFar(CaseSeconds):
    """Its `label_ids` are what forecasts start from: a person's where there are any, and else the causal pre-label's.

    With `as_it_looked`, they all are the causal pre-label's. `timeline` has the revision's own labels.
    """

    def __init__(self, case: Case, revision: Revision, taxonomy: Taxonomy, *, as_it_looked: bool = False) -> None:
        self.timeline = CaseSeconds(case, revision, taxonomy)
        vars(self).update(vars(self.timeline))  # so that the revision is read only once
        self.from_model = (self.label_ids != UNLABELLED) & (as_it_looked | ~self._is_persons())
        self.as_it_looked = as_it_looked
        if as_it_looked:
            self.events = {}
        self.causal = causal.stored(self.timeline)
        self.label_ids = np.where(self.from_model, self.causal.label_ids if self.causal else UNLABELLED, self.label_ids)

    def _is_persons(self) -> NDArray[np.bool_]:
        """A segment without a confidence is a person's, even if they have not watched all of it."""
        checked = self.timeline.by_person
        if checked.all() or self.revision.timeline.kind == Timeline.Kind.PRELABEL:
            return checked
        own = [segment for segment in self.content.segments if segment.confidence is None]
        return checked | self.mask(union(own))

    @property
    def model_learned_from_case(self) -> bool:
        return bool(self.causal and self.causal.learned_from_case)

    def origin(self, second: int) -> Origin:
        return "prelabel" if self.from_model[second] else "person"

    def confidence(self, moments: Labels) -> list[float | None]:
        """How sure the model was of each of these seconds' labels, where they are its."""
        sure = self.causal.confidence(moments) if self.causal else np.zeros(len(moments))
        is_models = self.from_model[moments] & (self.label_ids[moments] != UNLABELLED)
        return [round(each, 3) if is_model else None for each, is_model in zip(sure.tolist(), is_models, strict=True)]

    def awaits_model(self, second: int) -> bool:
        return not self.causal and 0 <= second < self.count and bool(self.from_model[second])
