"""The loop on a case's pictures, one moment at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from inference.features.encoder import load_encoder
from inference.features.field_of_view import FieldOfView
from inference.features.spec import FeatureSpec
from inference.forecast.case_video import CaseVideo
from inference.forecast.compact.agents import CompactForecaster, WatchingAgents
from inference.forecast.generation.protocol import Scene
from inference.forecast.loop import Agents, Image, StepResult, roll
from inference.forecast.schedule import Schedule
from inference.forecast.tree import Tree
from inference.recording import Floats


@dataclass(frozen=True, eq=False)
class Team:
    """Agents of any kind, ready to be put to work on a second of a case."""

    tree: Tree
    schedule: Schedule
    agents_at: Callable[[CaseVideo, int], Agents]

    def roll(self, case: CaseVideo, second: int, scene: Scene | None = None) -> Iterator[StepResult]:
        """With a scene, each step's likeliest state is drawn, and the agents see that picture."""
        agents, states = self.agents_at(case, second), case.recording.labels[[second]]
        if scene is None:
            return roll(agents, self.tree, self.schedule, states)

        def draw(image: Image, seconds: int, state: int) -> Image:
            picture = scene.draw(image, seconds, state)
            return picture.image if picture else image

        return roll(agents, self.tree, self.schedule, states, (draw, scene.frame))


def compact_team(forecaster: CompactForecaster, spec: FeatureSpec) -> Team:
    encode = _Features(spec)
    return Team(
        forecaster.tree, forecaster.schedule, lambda case, at: WatchingAgents(forecaster, encode, case.recording, at)
    )


class _Features:
    """Of the loop's pictures, which often stay the same from step to step."""

    def __init__(self, spec: FeatureSpec) -> None:
        self._spec = spec
        self._last: tuple[Image, Floats] | None = None

    def __call__(self, image: Image) -> Floats:
        if not self._last or self._last[0] is not image:
            encoder = load_encoder(self._spec.encoder, self._spec.height, self._spec.width)
            self._last = image, encoder.encode(FieldOfView().crop([image], encoder.height, encoder.width))
        return self._last[1]
