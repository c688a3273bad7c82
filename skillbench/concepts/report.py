"""What the study found, as tables and verdicts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from skillbench.concepts.projections import cosines
from skillbench.concepts.separation import Array
from skillbench.concepts.study import Findings, geometry_block, lens_block
from skillbench.leaderboard.reports.tables import Cell, Report, Row, Table
from skillbench.leaderboard.runs.records import DRAWS
from skillbench.models.blocks import format_layers

_PAIRS_IN_BRIEF = 10


@dataclass(frozen=True)
class CosineMap:
    title: str
    names: Sequence[str]
    cosines: Array
    note: str = ""


def cosine_maps(findings: Findings) -> dict[str, CosineMap]:
    block, means = geometry_block(findings.directions.depth), findings.projections.means
    maps = {
        "geometry": CosineMap(
            f"Cosines between class means at block {block}",
            list(means),
            cosines([mean[block] for mean in means.values()], centred=True),
            f"Of held-out states, less their common mean. That alone makes {len(means)} unrelated "
            f"classes come out near {-1 / (len(means) - 1):.2f}.",
        )
    }
    if len(findings.concepts) > 1:
        maps["cosines"] = CosineMap(
            f"Cosines between directions at block {block}",
            list(findings.concepts),
            cosines([findings.directions[name].vectors[block] for name in findings.concepts]),
        )
    return maps


def report(findings: Findings, *, brief: bool = False) -> Report:
    """`brief` leaves out the figures by block, and all but the strongest cosines."""
    most = _PAIRS_IN_BRIEF if brief else None
    tables = [_summary(findings), _lens(findings), _last_tokens(findings)]
    tables += [_pairs(cosine_map, most) for cosine_map in cosine_maps(findings).values()]
    tables += [] if brief else [_by_block(findings)]
    title = f"Concepts of {findings.held_out.source} in {findings.model}"
    return Report(title, tables, list(_verdicts(findings)))


def _summary(findings: Findings) -> Table:
    rows = []
    for name, concept in findings.concepts.items():
        row: dict[str, Cell] = {
            "direction": name,
            "layer": concept.layer,
            "best blocks": ", ".join(map(str, concept.best_blocks)),
            **_measures(findings, name, concept.layer),
            "random AUROC": concept.random_auroc,
            "last-token AUROC": concept.balance.auroc,
        }
        if concept.sweep:
            row["works at"] = format_layers(concept.sweep.band) or "no block"
        rows.append(row)
    note = (
        "The layer is the floor of the mean of the best blocks by AUROC, d and overlap. The "
        "figures are at that layer, on the validation texts that chose it, so they flatter it. "
        f"Random is the best of {DRAWS} random rotations of the direction, of either sign."
    )
    if settings := findings.sweep_settings:
        note += (
            f" A direction works at a block where adding {settings.alpha:g} of the residual norm "
            f"there favours the endings of up to {settings.texts} positives over those of as many "
            "negatives, beyond a 95% interval and beyond every random direction. That is not "
            "corrected for the number of blocks: trust a run of them, not a lone one."
        )
    return Table("Steering layers", rows, note)


def _measures(findings: Findings, name: str, block: int) -> dict[str, Cell]:
    separation = findings.concepts[name].separation
    measures = {"AUROC": separation.auroc, "d": separation.d, "overlap": separation.overlap}
    return {column: float(values[block]) for column, values in measures.items()}


def _by_block(findings: Findings) -> Table:
    rows = []
    for name, concept in findings.concepts.items():
        for block in range(findings.directions.depth):
            row: dict[str, Cell] = {"direction": name, "block": block}
            row |= _measures(findings, name, block)
            if sweep := concept.sweep:
                swept = {"effect": sweep.effect, "±": sweep.margin, "random effect": sweep.random}
                row |= {column: float(values[block]) for column, values in swept.items()}
            rows.append(row)
    return Table(
        "By block", rows, "Effects are in nats a token." if findings.sweep_settings else ""
    )


def _lens(findings: Findings) -> Table:
    rows = [
        {
            "direction": name,
            "promotes": " ".join(map(repr, concept.lens.promoted)),
            "suppresses": " ".join(map(repr, concept.lens.suppressed)),
        }
        for name, concept in findings.concepts.items()
    ]
    return Table(f"Logit lens at block {lens_block(findings.directions.depth)}", rows)


def _last_tokens(findings: Findings) -> Table:
    def shares(tokens: Counter[str]) -> str:
        return ", ".join(f"{t!r} {n / tokens.total():.0%}" for t, n in tokens.most_common(4))

    rows: list[Row] = [
        {
            "class": group,
            "training texts": tokens.total(),
            "held-out texts": len(findings.held_out.groups[group]),
            "commonest last tokens": shares(tokens),
        }
        for group, tokens in findings.last_tokens.items()
    ]
    return Table("Classes", rows)


def _pairs(cosine_map: CosineMap, most: int | None) -> Table:
    names, values = cosine_map.names, cosine_map.cosines
    pairs = sorted(combinations(range(len(names)), 2), key=lambda pair: -abs(values[pair]))
    rows: list[Row] = [
        {"first": names[i], "second": names[j], "cosine": float(values[i, j])}
        for i, j in pairs[:most]
    ]
    cut = f"The {len(rows)} strongest of {len(pairs)} pairs. " if len(rows) < len(pairs) else ""
    return Table(cosine_map.title, rows, (cut + cosine_map.note).strip())


def _verdicts(findings: Findings) -> Iterator[str]:
    concepts = findings.concepts.items()
    cases = {
        "Warning: the last token alone tells the class of {}. A direction may encode that token "
        "and not the concept; end the texts of all classes alike.": [
            name for name, c in concepts if c.balance.flagged
        ],
        "No better at separating held-out texts than a random direction: {}.": [
            name for name, c in concepts if c.separation.auroc[c.layer] <= c.random_auroc
        ],
        "The sweep found no clear effect at the steering layer of {}.": [
            name for name, c in concepts if c.sweep and c.layer not in c.sweep.band
        ],
    }
    if not any(concept.balance.flagged for _, concept in concepts):
        yield "No sign that the last token gives a class away."
    yield from (verdict.format(", ".join(names)) for verdict, names in cases.items() if names)
