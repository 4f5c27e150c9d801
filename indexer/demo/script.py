"""What happens in a made-up operation, in the terms of the TEMS taxonomy."""

from dataclasses import dataclass

import numpy as np

from annotations.taxonomy.paths import LabelPath

# Each task has a main action, to which it returns between the others.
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
        actions = [main]
        for other in random.permutation(others):
            actions += [str(other), main]
        for action in actions:
            start = steps[-1].end if steps else 0
            seconds = random.uniform(5, 11) if action == main else random.uniform(4, 7)
            steps.append(ScriptLine(start, round(start + seconds, 1), (*task, action)))
    return steps
