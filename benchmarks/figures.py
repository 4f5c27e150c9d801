import json
import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    target: float | None = None
    higher_is_better: bool = False

    @property
    def met(self) -> bool | None:
        if self.target is None:
            return None
        return bool(self.value >= self.target if self.higher_is_better else self.value <= self.target)

    def __str__(self) -> str:
        verdict = "" if self.target is None else f"  (target {self.target:g}: {'met' if self.met else 'MISSED'})"
        return f"{self.value:10.4g}  {self.name}{verdict}"


def report(figures: list[Figure], *, as_json: bool) -> None:
    """Prints them all, and then exits with status 1 if any has missed its target."""
    rows = [{"name": f.name, "value": float(f.value), "target": f.target, "met": f.met} for f in figures]
    print(json.dumps(rows, indent=2) if as_json else "\n".join(map(str, figures)))
    if missed := [figure.name for figure in figures if figure.met is False]:
        sys.exit(f"Missed: {'; '.join(missed)}.")
