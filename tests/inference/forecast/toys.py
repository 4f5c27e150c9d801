"""Small made-up taxonomies, cases and models."""

import itertools

import numpy as np
import torch
from hypothesis import strategies as st

from annotations import timelines
from annotations.taxonomy.lookup import Taxonomy
from inference.forecast.case_video import SECOND, CaseVideo, VideoPart
from inference.forecast.tree import Tree
from inference.recording import Recording
from inference.selftest.random_models import random_qwen
from tests.factories import PATHS, make_case, numbered_video, segments_of

TREE = Tree(PATHS)
NAMES = [".".join(path) for path in PATHS]


# Of any depth, ragged, and with paths that are prefixes of others.
trees = st.lists(
    st.lists(st.sampled_from("abc"), min_size=1, max_size=4).map(tuple), min_size=1, max_size=9, unique=True
).map(Tree)


def routine(seed, seconds=600, order=(0, 2, 3, 2, 4, 5), lengths=(8, 13)):
    """Labels that go round in a fixed order, in which what follows 2 depends on what came before it."""
    random = np.random.default_rng(seed)
    states = np.resize(order, seconds)
    return np.repeat(states, random.integers(*lengths, seconds))[:seconds]


def recording(labels, features=None, name="case"):
    return Recording(name, np.zeros((len(labels), 0)) if features is None else features, np.asarray(labels))


def numbered_case(labels, tag=0):
    """Of a `numbered_video` at five frames a second."""
    part = VideoPart(numbered_video(len(labels), tag, rate=5), 0, len(labels) * SECOND)
    return CaseVideo(recording(labels), [part], np.asarray(labels) >= 0)


def tiny_qwen():
    torch.manual_seed(0)
    return random_qwen(TREE)


def spans(labels):
    edges = np.flatnonzero(np.diff(labels, prepend=-2, append=-2)).tolist()
    return [(start, end, NAMES[labels[start]]) for start, end in itertools.pairwise(edges)]


def imported_case(project, name, labels, video=False):
    """In two parts."""
    case = make_case(project, name, durations=[len(labels) // 2] * 2, video=video)
    segments = segments_of(case, spans(labels))
    by_part = {part: [each for each in segments if each.part == part] for part in case.layout().durations}
    timelines.save_import(case, timelines.IMPORTED, by_part, Taxonomy(project), author=None, note="")
    return case
