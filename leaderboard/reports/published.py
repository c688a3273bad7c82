"""The figures of the published study, in percent, as it reports them.

It gives no intervals and no random control, and its items are not public. So they stand apart, and
are never ranked with measured figures.
"""

from collections.abc import Iterator, Mapping

from skillbench.leaderboard.reports.tables import Row, Table

SOURCE = "Toward Latent Language Model Skills Steering and Optimization: An Empirical Study"

_QWEN, _QWEN_LARGER, _LLAMA = "Qwen3-0.6B", "Qwen3-1.7B", "Llama-2-7B-chat"
_COLUMNS = ("study", "model", "task", "base", "best text", "steered", "gain")

# base, txt_c, txt_cot and vec, for _QWEN and for _LLAMA
_COMPOSITION = {
    "multi_digit_addition": ((58, 92, 82, 93), (84, 7, 24, 85)),
    "multi_digit_subtraction": ((72, 95, 98, 98), (74, 11, 21, 71)),
    "multi_digit_multiplication": ((74, 94, 93, 96), (11, 1, 1, 11)),
    "long_division": ((76, 97, 100, 100), (58, 19, 18, 65)),
    "decimal_addition": ((83, 91, 93, 95), (78, 65, 36, 77)),
    "sum_of_range": ((67, 99, 97, 96), (5, 1, 2, 7)),
    "rounding_numbers": ((50, 86, 86, 88), (29, 37, 40, 31)),
    "percentage_calculation": ((87, 100, 99, 99), (29, 28, 18, 32)),
    "greatest_common_divisor": ((90, 97, 97, 99), (13, 23, 16, 11)),
    "solve_linear_equation": ((42, 100, 100, 100), (90, 54, 49, 93)),
    "solve_system_two_equations": ((77, 84, 86, 96), (0, 0, 0, 1)),
    "check_equation_validity": ((1, 22, 3, 24), (0, 55, 40, 0)),
    "inequality_solving": ((11, 42, 36, 47), (1, 0, 0, 1)),
    "algebraic_simplification": ((12, 98, 98, 99), (25, 8, 19, 26)),
    "range_validation": ((0, 11, 11, 5), (14, 39, 43, 10)),
    "linear_search": ((4, 2, 2, 7), (6, 29, 21, 5)),
    "reverse_list": ((58, 57, 58, 52), (11, 2, 2, 10)),
    "count_occurrences": ((73, 96, 96, 94), (27, 9, 23, 31)),
    "average": ((51.9, 75.7, 74.2, 77.1), (30.8, 21.6, 20.7, 31.5)),
}

# base, then 1 to 4 shots where they are reported, then steered
_TRANSFER = {
    (_QWEN, "GSM8K"): (74.00, 46.70, 65.35, 69.37, 64.74, 75.66),
    (_QWEN, "MATH-500"): (67.0, 65.2, 63.8, 65.4, 51.0, 66.2),
    (_QWEN_LARGER, "GSM8K"): (82.18, 78.17, 77.94, 77.94, 78.92, 83.93),
    (_QWEN_LARGER, "MATH-500"): (72.6, 65.8, 67.6, 70.4, 68.2, 73.8),
    ("Qwen3-4B", "GSM8K"): (93.56, 92.42, 90.30, 90.37, 91.13, 92.34),
    ("Qwen3-4B", "MATH-500"): (89.6, 80.8, 84.2, 80.6, 81.4, 91.0),
    ("Qwen3-8B", "GSM8K"): (95.07, 94.77, 95.45, 94.84, 95.30, 95.38),
    ("Qwen3-8B", "MATH-500"): (89.8, 92.0, 89.8, 88.4, 90.2, 90.6),
    ("Qwen3-14B", "GSM8K"): (95.83, 95.60, 95.98, 96.97, 95.98, 96.21),
    ("Qwen3-14B", "MATH-500"): (92.4, 91.6, 90.8, 90.8, 91.0, 93.8),
    (_LLAMA, "GSM8K"): (25.25, 28.51),
    (_LLAMA, "MATH-500"): (6.0, 8.8),
}

# base and steered, at α = 1, judged by gpt-4o-mini
_PERSONALIZATION = {
    (_QWEN, "graph"): (16.7, 33.3),
    (_QWEN, "dp"): (16.7, 41.7),
    (_QWEN, "structures"): (16.7, 45.8),
    (_QWEN_LARGER, "graph"): (25.0, 16.7),
    (_QWEN_LARGER, "dp"): (8.3, 8.3),
    (_QWEN_LARGER, "structures"): (8.3, 20.8),
}


def _headlines() -> Iterator[Row]:
    yield dict(zip(_COLUMNS, ("steerability", _QWEN, "34 skills", *[None] * 3, 19.1), strict=True))
    averages = zip((_QWEN, _LLAMA), _COMPOSITION["average"], strict=True)
    studies: dict[str, Mapping[tuple[str, str], tuple[float, ...]]] = {
        "composition": {(model, "18 skills"): figures for model, figures in averages},
        "transfer": _TRANSFER,
        "personalization": _PERSONALIZATION,
    }
    for study, results in studies.items():
        for (model, task), (base, *prompts, steered) in results.items():
            figures = (base, max(prompts, default=None), steered, round(steered - base, 1))
            yield dict(zip(_COLUMNS, (study, model, task, *figures), strict=True))


HEADLINES = Table(
    "Reported by the published study",
    list(_headlines()),
    f'From "{SOURCE}". These figures were not measured here. They come from other items, with no '
    "intervals and no random control, so they are not ranked.",
)
BY_SKILL = [
    Table(
        f"Reported composition, by skill: {model}",
        [
            {"skill": skill, **dict(zip(("base", "txt_c", "txt_cot", "vec"), both[n], strict=True))}
            for skill, both in _COMPOSITION.items()
        ],
    )
    for n, model in enumerate((_QWEN, _LLAMA))
]
