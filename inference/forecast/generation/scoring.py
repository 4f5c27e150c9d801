"""Scoring a generator on moments of held-out cases, beside repeating the current frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inference.forecast.case_video import CaseVideo
from inference.forecast.closed_loop import Team
from inference.forecast.generation.image_scores import image_scores
from inference.forecast.generation.perceptual import Perception
from inference.forecast.generation.protocol import Generator
from inference.forecast.generation.text_scores import Wording
from inference.forecast.loop import Image, at_horizons
from inference.forecast.scoring import Scoreboard, Scores
from inference.progress import Progress, silent, within
from inference.recording import Labels, Recording

DM, DM_WITH_VG = "dm", "dm_with_vg"


@dataclass(frozen=True, eq=False)
class Drawing:
    state: int
    preview: Image
    now: Image
    real: Image


@dataclass(frozen=True)
class Judges:
    """Those that need a pretrained network may be missing."""

    wording: Wording | None = None
    perception: Perception | None = None

    def compare(self, drawings: Sequence[Drawing]) -> Scores:
        real, states = np.array([each.real for each in drawings]), np.array([each.state for each in drawings])
        kinds = {"previews": [each.preview for each in drawings], "repeated_frame": [each.now for each in drawings]}
        return {kind: self._scores(np.array(pictures), real, states) for kind, pictures in kinds.items()}

    def _scores(self, pictures: Image, real: Image, states: Labels) -> Scores:
        return (
            image_scores(pictures, real)
            | (self.wording.scores(pictures, states) if self.wording else {})
            | (self.perception.scores(pictures, real) if self.perception else {})
        )


def score_generation(
    team: Team,
    generator: Generator,
    trials: Sequence[tuple[CaseVideo, Labels]],
    training: Sequence[Recording],
    judges: Judges,
    progress: Progress = silent,
) -> Scores:
    """For each horizon, DM against DM with VG, and the loop's pictures. Also those for the label that came next."""
    schedule, board = team.schedule, Scoreboard(team.tree, team.schedule)
    by_horizon: list[list[Drawing]] = [[] for _ in schedule.horizons]
    changes = []
    for number, (case, moments) in enumerate(trials):
        own_progress, labels = within(progress, number / len(trials), (number + 1) / len(trials)), case.recording.labels
        alone, with_generation = [], []
        for done, second in enumerate(moments.tolist()):
            own_progress(done / len(moments), f"Scoring previews on {case.recording.name}")
            scene = generator.scene(case, second, int(labels[second]))
            results = [each for each in team.roll(case, second, scene) if each.step.end in schedule.horizons]
            alone.append(at_horizons(team.roll(case, second), schedule))
            with_generation.append(at_horizons(results, schedule))
            reals = case.frames([second + ahead for ahead in schedule.horizons], generator.size)
            for drawings, result, real in zip(by_horizon, results, reals, strict=True):
                assert result.image is not None
                drawings.append(Drawing(int(result.belief[0].argmax()), result.image, scene.frame, real))
            ahead = slice(second, second + schedule.horizons[-1] + 1)
            if wait := int(np.argmax(case.usable[ahead] & (labels[ahead] != labels[second]))):
                state, [real] = int(labels[second + wait]), case.frames([second + wait], generator.size)
                picture = scene.draw(scene.frame, wait, state)
                changes.append(Drawing(state, picture.image if picture else scene.frame, scene.frame, real))
        board.add(case.recording, moments, {DM: np.vstack(alone), DM_WITH_VG: np.vstack(with_generation)}, training)
    scores, closed = board.scores(DM), board.scores(DM_WITH_VG)["horizons"]
    horizons = {
        horizon: {DM: row, DM_WITH_VG: closed[horizon], **judges.compare(drawings)}
        for (horizon, row), drawings in zip(scores["horizons"].items(), by_horizon, strict=True)
    }
    at_changes = {"next_change": judges.compare(changes)} if changes else {}
    return {"cases": scores["cases"], "moments": len(by_horizon[0]), "horizons": horizons, **at_changes}
