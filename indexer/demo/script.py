"""What happens in a made-up operation, in the terms of the TEMS taxonomy."""

from dataclasses import dataclass

import numpy as np

from annotations.taxonomy.paths import LabelPath

# Each task has a main action, which comes before each of the others. All are brief, so that the demo is soon ready.
TASKS = {
    ("Setup", "Scope"): ["Scope Insertion", "No Action"],
    ("Dissection", "Landmarking"): ["Marking", "Instrument Positioning"],
    ("Dissection", "Mucosal Dissection"): ["Dissection", "Retraction", "Smoke"],
    ("Dissection", "Submucosal Dissection"): ["Dissection", "Bleeding", "Washout"],
    ("Specimen Removal", "Specimen Removal"): ["Specimen Removal"],
    ("Closure", "Suturing"): ["Stitching", "Instrument Positioning", "Washout"],
}


@dataclass(frozen=True)
class ScriptLine:
    start: float
    end: float
    path: LabelPath


def write_script(random: np.random.Generator) -> list[ScriptLine]:
    steps: list[ScriptLine] = []
    for task, (main, *others) in TASKS.items():
        actions = [action for other in random.permutation(others) for action in (main, str(other))] or [main]
        for action in actions:
            start = steps[-1].end if steps else 0
            seconds = random.uniform(3, 4.5) if action == main else random.uniform(2.5, 3.5)
            steps.append(ScriptLine(start, round(start + seconds, 1), (*task, action)))
    return steps
