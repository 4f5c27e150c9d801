"""What every kind of agents and generator keeps in its model folder."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from inference import model_folder
from inference.errors import InferenceError
from inference.forecast.schedule import Schedule
from inference.forecast.tree import Tree
from inference.recording import Floats

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Saved:
    kind: str
    tree: Tree
    schedule: Schedule
    details: dict[str, Any]
    weights: dict[str, Floats]

    def write(self, folder: Path) -> None:
        description = {
            "format": [self.kind, FORMAT_VERSION],
            "taxonomy": self.tree.paths,
            "schedule": asdict(self.schedule),
            "details": self.details,
        }
        with model_folder.writing(folder, description, self.weights):
            pass

    @classmethod
    def read(cls, folder: Path, kind: str) -> Self:
        with model_folder.reading(folder) as description:
            if description["format"] != [kind, FORMAT_VERSION]:
                raise InferenceError(f"{folder} does not hold {kind} in format {FORMAT_VERSION}.")
            tree = Tree([tuple(path) for path in description["taxonomy"]])
            schedule = Schedule(**{name: tuple(values) for name, values in description["schedule"].items()})
            return cls(kind, tree, schedule, description["details"], model_folder.read_weights(folder))
