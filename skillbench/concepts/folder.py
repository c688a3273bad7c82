"""The study's folder: the direction file, the report, and its plots."""

from pathlib import Path

import numpy as np

from skillbench.concepts.report import cosine_maps, report
from skillbench.concepts.study import Findings
from skillbench.leaderboard.reports import concept_plots
from skillbench.tasks.inputs.files import write_whole

DIRECTIONS = "directions.safetensors"
_PLOTS = ("separation", "sweep", "scatter", "geometry", "cosines")


def write_folder(findings: Findings, folder: Path) -> None:
    findings.directions.save(folder / DIRECTIONS)
    full, plots = report(findings), _plots(findings)
    write_whole(folder / "report.json", full.render("json").encode())
    for name in _PLOTS:
        if name in plots:
            write_whole(folder / f"{name}.png", plots[name])
        else:  # an earlier study's would pass for this one's
            (folder / f"{name}.png").unlink(missing_ok=True)
    images = "".join(f"\n![{name}]({name}.png)\n" for name in _PLOTS if name in plots)
    write_whole(folder / "report.md", (full.render("markdown") + images).encode())


def _plots(findings: Findings) -> dict[str, bytes]:
    concepts = findings.concepts
    layers = {name: concept.layer for name, concept in concepts.items()}
    measures = {
        "AUROC": [concept.separation.auroc for concept in concepts.values()],
        "Cohen's d": [concept.separation.d for concept in concepts.values()],
        "Overlap": [concept.separation.overlap for concept in concepts.values()],
    }
    plots = {
        "separation": concept_plots.separation(measures, layers),
        "scatter": _scatter(findings),
    }
    if sweeps := {name: concept.sweep for name, concept in concepts.items() if concept.sweep}:
        plots["sweep"] = concept_plots.sweep(sweeps, layers)
    for name, cosines in cosine_maps(findings).items():
        plots[name] = concept_plots.cosine_map(cosines.title, cosines.names, cosines.cosines)
    return plots


def _scatter(findings: Findings) -> bytes:
    """On the first two directions. Two classes have only one between them: that is a histogram."""
    names, contrasts = list(findings.concepts)[:2], findings.held_out.contrasts
    if list(contrasts[names[0]]) == names[1:]:
        names = names[:1]
    block = int(np.mean([findings.concepts[n].separation.auroc for n in names], axis=0).argmax())
    groups = dict.fromkeys([*names, *(other for name in names for other in contrasts[name])])
    points = {group: findings.projections.values[group][:, : len(names), block] for group in groups}
    return concept_plots.scatter(f"Held-out states at block {block}", names, points)
