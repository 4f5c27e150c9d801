from collections.abc import Mapping
from typing import Any

from django import template

from annotations import segments

register = template.Library()


@register.filter
def clock(time_us: int) -> str:
    return segments.clock(time_us)


@register.filter
def timecode(time_us: int) -> str:
    return segments.timecode(time_us)


@register.filter
def clock_seconds(seconds: float) -> str:
    return segments.clock(round(seconds * segments.SECOND))


@register.filter
def at(mapping: Mapping[str, Any], key: str) -> Any:
    return mapping.get(key, "")


@register.filter
def percent(fraction: float) -> str:
    return f"{fraction:.0%}"
