"""The child process of `symbolic`: one JSON request a line in, `true` or `false` out."""

import faulthandler
import json
import sys
from contextlib import suppress
from typing import Any

MEMORY_LIMIT = 4 << 30


def parse(formula: str) -> Any:
    """The formula in SymPy, or None. Decimals become exact, or 3.141593 would pass for π."""
    import math_verify
    import sympy

    parsed = math_verify.parse(
        rf"\boxed{{{formula}}}",
        [math_verify.LatexExtractionConfig(boxed_match_priority=0)],
        fallback_mode="no_fallback",
        extraction_mode="first_match",
        parsing_timeout=None,
    )
    if not parsed:
        return None
    decimals = parsed[0].atoms(sympy.Float)
    return parsed[0].xreplace({decimal: sympy.Rational(str(decimal)) for decimal in decimals})


def answer(formulas: list[str]) -> bool:
    """Whether every formula parses and equals the first, which is the reference."""
    import math_verify

    reference, *others = values = [parse(formula) for formula in formulas]
    return all(value is not None for value in values) and all(
        math_verify.verify(reference, other, allow_set_relation_comp=True, timeout_seconds=None)
        for other in others
    )


def keep_tiny_values_apart() -> None:
    """math-verify rounds whatever is below 1e-15 to zero, in every element that it compares.

    No option turns that off. So in this process its test is followed by an exact one.
    """
    import sympy
    from math_verify import grader

    rounded_equal = grader.sympy_numeric_eq

    def differ(a: Any, b: Any) -> bool:
        if a.is_Matrix or a.is_Number or b.is_Number:  # compared element by element, or exactly
            return False
        try:
            return bool((a.doit() - b.doit()).evalf(strict=True) != 0)
        except sympy.PrecisionExhausted:  # zero to a hundred digits of the terms that cancel
            return False

    grader.sympy_numeric_eq = lambda a, b, *rest: rounded_equal(a, b, *rest) and not differ(a, b)


def serve() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr  # a library's print must not pass for a reply
    keep_tiny_values_apart()
    answer(["x + 1", "1 + x"])  # load the parser before any clock runs
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT, MEMORY_LIMIT))
    print("ready", file=replies, flush=True)
    for line in sys.stdin:
        seconds, formulas = json.loads(line)
        # This watchdog is a C thread: it needs neither signals nor the interpreter lock.
        faulthandler.dump_traceback_later(seconds, exit=True)
        reply = answer(formulas)
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    serve()
