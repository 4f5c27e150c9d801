"""Replacing names in the JSON that jobs and models store."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any


def mentioned(names: Mapping[str, str], value: Any) -> dict[str, str]:
    """Only the names that occur in it, since a pattern of thousands would be slow."""
    text = json.dumps(value)
    return {name: other for name, other in names.items() if json.dumps(name)[1:-1] in text}


def replacing(names: Mapping[str, str]) -> Callable[[str], str]:
    """The longest name wins, and none is a piece of a word or a number."""
    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    pattern = re.compile(rf"(?<!\w)({choices})(?!\w)")
    return lambda text: pattern.sub(lambda match: names[match[0]], text)


def rewritten(value: Any, rewrite: Callable[[str], str]) -> Any:
    """Every string in it, keys included."""
    if isinstance(value, list):
        return [rewritten(each, rewrite) for each in value]
    if isinstance(value, dict):
        return {rewritten(key, rewrite): rewritten(each, rewrite) for key, each in value.items()}
    return rewrite(value) if isinstance(value, str) else value
