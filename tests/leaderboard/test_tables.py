import csv
import json
import math

import pytest

from skillbench.leaderboard.reports.tables import FORMATS, Report, Table
from skillbench.leaderboard.stats.estimates import Estimate

HOSTILE = "=1+1 | <b>*x*</b> [a](b) 5% \\input{f} & _y_\n\x1b[2J"
SCORE = Estimate(41.25, 38.0, 44.5, items=30, clusters=30)
REPORT = Report(
    HOSTILE, [Table("Scores", [{"name": HOSTILE, "acc": SCORE}, {"gain": -2.5}])], ["It helped."]
)


@pytest.mark.parametrize("format", ["text", "markdown", "latex"])
def test_a_document_has_the_interval_and_the_verdict(format):
    text = REPORT.render(format).replace("{[}", "[")
    assert "41.2 [38.0, 44.5]" in text
    assert text.endswith("It helped.\n")


@pytest.mark.parametrize("format", FORMATS)
def test_no_format_passes_a_control_character_on(format):
    assert "\x1b" not in REPORT.render(format)


def test_text_stays_text_in_markdown():
    assert r"=1+1 \| \<b\>\*x\*\</b\> [a\](b) 5% \\input{f} \& \_y\_" in REPORT.render("markdown")


def test_text_stays_text_in_latex():
    assert r"5\% \textbackslash{}input\{f\} \& \_y\_" in REPORT.render("latex")


def test_a_sheet_has_numbers_as_numbers_and_no_formula():
    first, second = csv.DictReader(REPORT.render("csv").splitlines())
    assert first["name"].startswith("'=1+1")
    assert (first["acc"], first["acc low"], second["gain"]) == ("41.25", "38.0", "-2.5")


def test_json_keeps_everything():
    (row, _) = json.loads(REPORT.render("json"))["tables"][0]["rows"]
    assert (row["name"], row["acc"]["high"], row["acc"]["clusters"]) == (HOSTILE, 44.5, 30)


def test_an_unbounded_interval_is_still_json():
    unbounded = Estimate(1.5, -math.inf, math.inf, items=1, clusters=1)
    (table,) = json.loads(Report("", [Table("", [{"slope": unbounded}])]).render("json"))["tables"]
    assert table["rows"][0]["slope"]["high"] is None
