"""Reading the JSON in a model's reply."""

import json
from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel

from skillbench.tasks.scoring.boxes import outside_thinking

Shape = TypeVar("Shape", bound=BaseModel)


def objects_in(reply: str, shape: type[Shape]) -> list[Shape]:
    """Every object of this shape, whatever is around it: prose, a fence, a list that is cut off."""
    text = outside_thinking(reply)
    decoder = json.JSONDecoder(strict=False)  # Models leave raw line ends in strings.
    objects = []
    end = 0
    while (start := text.find("{", end)) >= 0:
        end = start + 1
        with suppress(ValueError, RecursionError):
            value, stop = decoder.raw_decode(text, start)
            objects.append(shape.model_validate(value))
            end = stop
    return objects
