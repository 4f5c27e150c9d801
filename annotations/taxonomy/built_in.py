"""Taxonomies that come with Scopeline."""

from dataclasses import dataclass

from annotations.taxonomy.paths import LabelPath


@dataclass(frozen=True)
class BuiltIn:
    title: str
    paths: list[LabelPath]
    misspellings: dict[str, str]


_ANY_TIME = ["Instrument Positioning", "Scope Positioning", "Aspiration", "Washout", "Smoke", "Bleeding"]
_PAUSES = ["No Action", "Out of Body"]
_DISSECTING = ["Dissection", "Retraction", *_ANY_TIME, "Haemostasis", *_PAUSES]

# Transanal endoscopic microsurgery, as labelled in TEMSET-24K (Bilal et al., Scientific Data 2025).
_TEMS = {
    "Setup": {
        "Scope": ["Scope Insertion", "Scope Positioning", "No Action"],
        "Instrument": ["Instrument Positioning"],
        "Site": ["Debris Wash", "Fluid Wash", "No Action"],
        "Pressure": ["Inflate Rectum", "Deflate Rectum", "No Action"],
    },
    "Dissection": {
        "Landmarking": ["Marking", "Retraction", *_ANY_TIME, *_PAUSES],
        "Mucosal Dissection": _DISSECTING,
        "Submucosal Dissection": _DISSECTING,
        "Circular Muscle Dissection": _DISSECTING,
        "Longitudinal Muscle Dissection": _DISSECTING,
    },
    "Specimen Removal": {"Specimen Removal": ["Specimen Removal"]},
    "Closure": {"Suturing": ["Stitching", "Clipping Suture", *_ANY_TIME, "Haemostasis", *_PAUSES]},
    "Scope Removal": {"Scope removal": ["Scope Removal"]},
}

# Laparoscopic cholecystectomy, in the seven phases of Cholec80.
_CHOLECYSTECTOMY = [
    "Preparation",
    "Calot Triangle Dissection",
    "Clipping and Cutting",
    "Gallbladder Dissection",
    "Gallbladder Packaging",
    "Cleaning and Coagulation",
    "Gallbladder Retraction",
]

BUILT_IN = {
    "tems": BuiltIn(
        title="TEMS",
        paths=[
            (phase, task, action)
            for phase, tasks in _TEMS.items()
            for task, actions in tasks.items()
            for action in actions
        ],
        misspellings={"Haemostatis": "Haemostasis"},
    ),
    "cholecystectomy": BuiltIn(
        title="Cholecystectomy",
        paths=[(phase,) for phase in _CHOLECYSTECTOMY],
        misspellings={"ClippingCutting": "Clipping and Cutting", "CleaningCoagulation": "Cleaning and Coagulation"},
    ),
}

BUILT_IN_NAMES = list(BUILT_IN)

# A new label with one of these names, in any project, starts with the flag set.
FLAGGED_NAMES = {
    "out_of_body": ["Out of Body"],
    "adverse_event": ["Bleeding"],
    "idle": ["No Action", "Idle"],
}
