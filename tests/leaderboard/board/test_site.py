"""The site's files, and the site itself in Chromium, opened from file://."""

import csv
import json
import re
import shlex
import shutil
from collections import defaultdict
from dataclasses import replace
from itertools import count
from pathlib import Path
from urllib.parse import urlencode
from uuid import uuid4

import pytest
from typer.main import get_command

from skillbench.cli import app, main
from skillbench.leaderboard.board.tables import standings_table
from skillbench.leaderboard.board.tracks import TRACKS
from skillbench.leaderboard.entries import RANKED, Card, reproducing_command, verify
from skillbench.leaderboard.reports.audit import audit_of
from skillbench.leaderboard.reports.tables import Report
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.site import write_site
from skillbench.leaderboard.site.glossary import CONTROLS, TRACK_QUESTIONS
from skillbench.leaderboard.site.pieces import board_id
from skillbench.leaderboard.site.usage import steering_program
from skillbench.tasks.math import ATOMIC, COMPOSITE
from skillbench.tasks.shots import shot_count
from skillbench.tasks.suites import SUITES

HOSTILE = "=1|50% </script><img src=x onerror=alert(1)> <a href='javascript:alert(1)'>x</a>"
NAMES = ".standings tbody .lines"
REPOSITORY = "https://example.org/owner/skillbench"
DESKTOP, PHONE = {"width": 1200, "height": 600}, {"width": 340, "height": 700}
DEPTH_FIRST = """```python
def count_islands(grid):
    def visit(i, j):
        if 0 <= i < len(grid) and 0 <= j < len(grid[0]) and grid[i][j]:
            grid[i][j] = 0
            for a, b in ((i + 1, j), (i - 1, j), (i, j + 1), (i, j - 1)):
                visit(a, b)
            return 1
        return 0

    return sum(visit(i, j) for i in range(len(grid)) for j in range(len(grid[0])))
```"""


def board_command(repository, site, *options):
    submissions = str(repository.root / "submissions")
    return main(["board", "--submissions", submissions, "-o", str(site), *options])


def test_a_rebuild_drops_withdrawn_entries_and_keeps_other_files(repository, tmp_path):
    def contents():
        return "".join(file.read_text() for file in site.rglob("*.js"))

    site = tmp_path / "site"
    folder = repository.submit("withdrawn-entry", repository.run("composition", limit=2))
    assert board_command(repository, site) == 0
    assert "withdrawn-entry" in contents()
    (site / "CNAME").write_text("example.org")
    shutil.rmtree(folder)
    assert board_command(repository, site) == 0
    assert "withdrawn-entry" not in contents()
    assert (site / "CNAME").read_text() == "example.org"


def test_another_site_is_not_overwritten(repository, tmp_path, capsys):
    (tmp_path / "submissions").mkdir()
    (tmp_path / "index.html").write_text("mine")
    assert board_command(repository, tmp_path) == 2
    assert "has its own index.html" in capsys.readouterr().err
    assert (tmp_path / "index.html").read_text() == "mine"


@pytest.mark.parametrize(
    "address", ["javascript:alert(1)", "https://me:secret@example.org/a", "https://a.org/b;ls", ""]
)
def test_the_repository_must_be_a_plain_web_address(repository, tmp_path, capsys, address):
    (tmp_path / "submissions").mkdir()
    assert board_command(repository, tmp_path / "site", "--repository", address) == 2
    message = capsys.readouterr().err
    assert "https://github.com/OWNER/NAME" in message
    assert "secret" not in message


def test_the_glossary_covers_every_board_and_its_prompts():
    assert list(TRACK_QUESTIONS) == [track.title for track in TRACKS]
    prompts = {style for track in TRACKS for style in track.prompts if not shot_count(style)}
    assert prompts <= CONTROLS.keys()


@pytest.mark.parametrize(
    ("study", "select"), [("steerability", "own"), ("composition", "composed"), ("transfer", "a-b")]
)
def test_an_entrys_program_steers_as_its_run_did(
    repository, monkeypatch, model_folder, direction_file, directions, study, select
):
    import skillbench
    from skillbench.interventions.selection import Selector

    settings = {"alpha": -3.0, "layers": "1-2"}
    setup = {"model": model_folder, "prompt_format": "chat"}
    info = repository.run("composition", COMPOSITE[:1], limit=1, setup=setup).info
    arm = info.arms["vec"].model_copy(update={"select": select, "settings": settings})
    info = info.model_copy(update={"study": study, "arms": {RANKED[study].arm: arm}})
    card = Card(name="mine", method="pca", authors=["A"], licence="MIT")
    monkeypatch.chdir(repository.root)
    (folder := Path("leaderboard/submissions/mine")).mkdir(parents=True)
    shutil.copy(direction_file, folder / "directions.safetensors")
    used, steer = [], skillbench.steer

    def watched(model, direction, **given):
        used.append(skillbench.intervention_of(direction, skillbench.Settings.parse(**given)))
        return steer(model, direction, **given)

    monkeypatch.setattr(skillbench, "steer", watched)
    program = steering_program("mine", card, info)
    exec(program.replace("do_sample", "max_new_tokens=1, do_sample"), names := {})
    (doc,) = info.items.docs()
    selector = Selector(directions, select, skillbench.Settings.parse(**settings))
    assert [each.digest for each in used] == [selector.steering(doc).digest]
    assert names["question"] == SUITES["math"].prompt(doc, "base")


def rewritten(run, arm, response, **changes):
    records = [
        replace(record, response=response(record), **changes) if record.arm == arm else record
        for record in run.records
    ]
    return Run(run.info, records)


def audited(repository):
    """Of a skill's 8 items, base gets 4, the prompt 5, the direction 7 and its controls 1."""

    def right(arm, doc):
        number = next(turns[arm, doc["skill"], doc["split"]])
        if "drift" in arm:
            return (0.3 if "own" in arm else 0.1) + (number - 1) / 100
        return number < {"base": 4, "prompt": 5, "own": 7}.get(arm, 1)

    turns = defaultdict(count)
    run = repository.run("steerability", ATOMIC, limit=8, setup={"model": "owner/wide-model"})
    main, validation = repository.with_prompt(run, right)
    return main, validation, *repository.further_runs(main.info, right)


@pytest.fixture(scope="module")
def leaderboard(shared_repository):
    submit, run = shared_repository.submit, shared_repository.run
    submit("strong", run("composition", base=2, txt_c=3, vec=lambda _, n: n > 0))
    unboxed = rewritten(run("steerability", ATOMIC), "own", lambda r: f"The answer is {r.answer}")
    submit("meek", run("composition", base=2, txt_c=3, vec=1), unboxed)
    submit("boast", run("composition", vec=5), marked=False)
    submit("part", run("composition", COMPOSITE[:2], vec=5))
    submit("audited", *audited(shared_repository))
    wide = run("personalization", suite="code-wide", limit=1, scores=lambda _: {"passed": 0})
    code = run("personalization", limit=2, scores=lambda arm: {"passed": int(arm == "own")})
    coder = rewritten(code, "own", lambda _: DEPTH_FIRST)
    submit("coder", coder, wide, marked=False)
    nested = json.loads('{"__proto__":' * 180 + "1" + "}" * 180)
    info = {"command": HOSTILE, "steering": {"vec": nested, "random": nested}}
    odd = {"said": HOSTILE, "setup": {"model": HOSTILE}, "info": info}
    card = {"method": HOSTILE, "licence": "javascript:alert(1)", "link": "https://example.org/a"}
    submit("hostile", run("composition", **odd), description=HOSTILE, **card)
    (shared_repository.root / "submissions" / "<b>broken").mkdir()
    return shared_repository.build()


@pytest.fixture(scope="module")
def site(shared_repository, leaderboard):
    write_site(leaderboard, shared_repository.root / "the site", repository=f"{REPOSITORY}.git")
    return shared_repository.root / "the site"


@pytest.fixture(scope="module")
def boards(leaderboard):
    """By the name of an entry, the first board on which it is complete."""
    placed = [(row, board) for board in leaderboard.boards for row in board.rows if row.score]
    return {row.name: board for row, board in reversed(placed)}


@pytest.fixture(scope="module")
def page():
    api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with api.sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]  # beside Playwright's, which keep it offline
        yield playwright.chromium.launch(executable_path=chromium, args=flags).new_page()


class Visitor:
    def __init__(self, page, site):
        self.page, self.site, self.requests, self.trouble = page, site, [], []
        page.set_viewport_size(DESKTOP)
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", self.trouble.append)
        page.on("console", lambda message: self.trouble.append(message.text))
        page.on("dialog", lambda dialog: self.trouble.append(dialog.message) or dialog.dismiss())

    def open(self, **route):
        """With a query of its own, so that the page loads afresh."""
        self.page.goto(f"{(self.site / 'index.html').as_uri()}?{uuid4()}#{urlencode(route)}")
        return self.settled()

    def settled(self):
        address = self.page.evaluate("location.hash")
        self.page.locator(f'main[data-address="{address}"]:not([aria-busy])').wait_for()
        return self.page

    def texts(self, selector):
        return self.settled().locator(selector).all_text_contents()

    def names(self):
        own_text = "nodes => nodes.map((node) => node.firstChild.textContent)"
        return self.settled().locator(NAMES).evaluate_all(own_text)

    def copied(self, label):
        """The cells of a table, as a spreadsheet would split what is selected of it."""
        select = "(table) => (getSelection().selectAllChildren(table), `${getSelection()}`)"
        table = self.settled().get_by_role("region", name=label, exact=True).locator("table")
        lines = table.evaluate(select).strip("\n").splitlines()
        return [[cell.strip() for cell in line.split("\t")] for line in lines]

    def download(self, what, format):
        group = self.settled().get_by_role("group", name=f"Download {what}")
        with self.page.expect_download() as started:
            group.get_by_role("button", name=format).press("Enter")
        return Path(started.value.path()).read_text(encoding="utf-8")


@pytest.fixture
def visitor(page, site):
    yield (visitor := Visitor(page, site))
    assert not visitor.trouble
    assert all(url.startswith(site.as_uri()) for url in visitor.requests)


def test_the_first_page_says_what_this_is_and_what_it_found(visitor):
    page = visitor.open()
    loaded = [url.rpartition("/")[2] for url in visitor.requests if "skillbench-data" in url]
    assert loaded == ["index.js", "overview.js"]
    text = page.locator("main").inner_text()
    assert all(words in text for words in ("language model", "math", *TRACK_QUESTIONS.values()))
    assert {"atomic", "lite", "txt_c", "named", "drift"} <= set(visitor.texts(".key dt"))
    # Of the four ranked entries, strong and audited beat both controls. Only audited has a prompt.
    assert visitor.texts(".tally b") == ["2 of 4", "2 of 4", "1 of 1"]
    base, _, prompt = visitor.texts(".findings article")
    assert re.search(r"largest gain is \+40\.0 .* by strong on tiny", base)
    assert "Not measured for 3 other entries" in prompt
    assert visitor.texts("footer a") == [REPOSITORY]


def test_the_first_page_sets_the_models_side_by_side(visitor):
    visitor.open()
    lines = visitor.copied("Leaders")
    assert lines[1][0].startswith("Own direction, atomic skills. Does")
    assert [[cell.split()[0] for cell in line[:5]] for line in lines[2:4]] == [
        ["tiny", "meek", "−20.0", "−20.0", "–"],
        ["wide-model", "audited", "+37.5", "+75.0", "+25.0"],
    ]
    assert visitor.texts(".tracks dt")[-1] == "Transfer to MATH-500"


def test_a_board_loads_no_responses_and_explains_its_figures(visitor):
    page = visitor.open(page="boards")
    data = [url.rpartition("/")[2][:5] for url in visitor.requests if "skillbench-data" in url]
    assert data == ["index", "board"]
    controls = ["base", "prompt", "txt_c", "txt_cot", "random"]
    assert visitor.names() == ["strong", "meek", *controls, "boast", "part"]
    assert visitor.texts(".standings .figure b")[:4] == ["80.0", "+40.0", "+60.0", "+20.0"]
    assert visitor.texts(".heat tbody tr:last-child td") == (
        ["40.0", "+60.0", "−20.0", "–", "+40.0", "+20.0", "−20.0", "−20.0"]
    )
    text = page.locator("main").inner_text()
    assert "Each entry has its own random control" in text
    assert "mean of the skills' rates" in text
    assert "No figure yet for: over prompt; drift." in text
    assert set(controls) <= set(visitor.texts(".key dt"))


def test_a_table_is_taken_away_as_the_reports_write_it(visitor, boards):
    visitor.open(page="boards")
    table = Report("SkillBench leaderboard", [standings_table(boards["strong"])])
    for format in ("CSV", "Markdown", "LaTeX"):
        assert visitor.download("the standings", format) == table.render(format.lower())
    skills = list(csv.DictReader(visitor.download("the gains by skill", "CSV").splitlines()))
    assert [row["skill"] for row in skills] == list(COMPOSITE)
    assert float(skills[0]["strong over base"]) == pytest.approx(40)
    others = {
        "the leaders": ({}, "+37.5"),
        "the entries": ({"page": "entries"}, "boast"),
        "the audit": ({"entry": "audited"}, "Particular to its skill?"),
        "the reported figures": ({"page": "reported"}, "Llama-2-7B-chat"),
    }
    for what, (route, cell) in others.items():
        visitor.open(**route)
        assert cell in visitor.download(what, "Markdown")


def test_copied_text_keeps_cells_apart(visitor, boards):
    visitor.open(page="boards")
    head, _, first, *_ = visitor.copied("Standings")
    cells = dict(zip(head, first, strict=True))
    assert (cells["name"], cells["accuracy"]) == ("strong pca", str(boards["strong"].rows[0].score))
    assert (cells["rank"], cells["operation"], cells["size"]) == ("1", "add", "4")
    assert [len(line) for line in visitor.copied("Gain by skill")] == [9] * (1 + len(COMPOSITE))


def test_sorting_keeps_the_self_reported_below_and_survives_a_reload(visitor):
    page = visitor.open(page="boards")
    page.get_by_role("button", name="accuracy").press("Enter")
    assert visitor.names()[:2] == ["meek", "strong"]
    page.keyboard.press("Enter")  # the button still has the focus
    assert visitor.names()[:3] == ["strong", "meek", "txt_c"]
    page.get_by_role("button", name="name").click()
    page.reload()
    assert visitor.names()[:3] == ["meek", "strong", "base"]


def middle(locator, start="x", size="width"):
    box = locator.bounding_box()
    return box[start] + box[size] / 2


def test_the_chart_draws_each_gain_on_its_axis(visitor):
    page = visitor.open(page="boards")
    for against, tick in {"over base": "+40", "over random": "+60"}.items():
        page.get_by_role("button", name=against).last.click()
        axis = visitor.settled().locator(".tick")
        zero, last = middle(axis.get_by_text("0", exact=True)), middle(axis.last)
        share = (middle(page.locator(".point").first) - zero) / (last - zero)
        assert share * int(axis.last.text_content()) == pytest.approx(int(tick), abs=0.5)


def test_gain_is_drawn_against_drift(visitor, boards):
    def value(ticks, point, *way):
        def number(tick):
            return float(tick.text_content().replace("−", "-"))

        first, last = ticks.first, ticks.last
        start, end = middle(first, *way), middle(last, *way)
        share = (middle(point, *way) - start) / (end - start)
        return number(first) + share * (number(last) - number(first))

    page = visitor.open(board=board_id(boards["audited"]))
    drifts, gains, upright = (
        page.locator(".post"),
        page.locator(".level:not(.prompt)"),
        ("y", "height"),
    )
    for name, (drift, gain) in {"audited": (0.3, 37.5), "random": (0.1, -37.5)}.items():
        point = page.locator(f".mark b[title={name}]")
        assert value(drifts, point) == pytest.approx(drift, abs=0.003)
        assert value(gains, point, *upright) == pytest.approx(gain, abs=0.5)
    assert value(gains, page.locator(".level.prompt"), *upright) == pytest.approx(12.5, abs=0.5)
    assert [line[0] for line in visitor.copied("Gain against drift")[1:]] == [
        "A audited",
        "B random",
    ]
    halves = visitor.texts(".heat tbody tr:first-child td")
    assert halves == ["50.0", "+37.5", "+12.5", "−37.5"]


def test_choosing_a_board_and_going_back(visitor):
    page = visitor.open(page="boards")
    page.get_by_label("Board", exact=True).select_option(label="Own direction, atomic skills")
    assert visitor.names() == ["meek", "base", "prompt", "random"]
    page.go_back()
    assert visitor.names()[0] == "strong"


def test_a_slow_board_shows_that_it_is_loading_and_hides_the_last_one(visitor, boards):
    from playwright.sync_api import expect

    page, held = visitor.page, []
    page.route(f"**/{board_id(boards['audited'])}.js", lambda route: held.append(route), times=1)
    visitor.open(page="boards")
    page.get_by_label("Model").select_option(label=boards["audited"].model)
    page.get_by_text("Loading…").wait_for()
    expect(page.get_by_role("region", name="Standings")).to_have_css("opacity", "0")
    held[0].continue_()
    assert visitor.names()[0] == "audited"
    assert page.get_by_text("Loading…").is_hidden()


def test_the_heat_maps_names_stay_and_back_returns_to_its_cell(visitor):
    page = visitor.open(page="boards")
    page.set_viewport_size({"width": 600, "height": 400})
    page.get_by_role("button", name="accuracy").click()  # which turns the ranks round
    names = [text.split()[0] for text in visitor.texts(".heat thead th")]
    assert names[1:6] == ["base", "boast", "meek", "part", "strong"]
    cell = page.get_by_role("link", name=f"strong, {COMPOSITE[-1]}")
    cell.focus()
    region, place = page.get_by_role("region", name="Gain by skill"), cell.bounding_box()
    assert region.evaluate("(region) => region.scrollTop") > 100
    top = page.locator(".heat thead th").last.bounding_box()["y"]
    assert top == pytest.approx(region.bounding_box()["y"], abs=2)
    page.keyboard.press("Enter")
    assert visitor.texts("h1:focus") == [COMPOSITE[-1]]
    page.go_back()
    assert visitor.settled().locator(":focus").bounding_box() == place
    page.keyboard.press("ArrowUp")
    assert COMPOSITE[-2] in page.locator(":focus").get_attribute("href")


def test_from_the_heat_map_to_the_helped_and_the_hurt_by_keyboard(visitor):
    page = visitor.open(page="boards")
    page.get_by_role("region", name="Gain by skill").focus()
    for key in ("Tab", "ArrowDown", *["ArrowRight"] * 3, "ArrowLeft", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    page.locator(".item").first.wait_for()
    assert visitor.texts("h1:focus") == [COMPOSITE[1]]
    assert visitor.texts(".toggles button") == ["all 5", "helped 3", "hurt 1", "unchanged 1"]
    page.get_by_role("button", name="hurt").press("Space")
    base, steered = visitor.texts(".response pre")
    assert ("\\boxed" in base, steered) == (True, "I cannot tell.")


def test_a_right_answer_without_a_box_says_so_beside_its_prompt(visitor):
    doc = SUITES["math"].docs("add_two_single_digits", "test", 1, 0)[0]
    visitor.open(entry="meek", skill=doc["skill"])  # with no board, the one that has the skill
    base, steered, wrong, *_ = visitor.texts(".response h3")
    assert base.startswith("Base · right read as")
    assert (steered, wrong) == ("Steered · right, but not in a box ", "Base · wrong ")
    assert visitor.texts(".prompt")[0] == SUITES["math"].prompt(doc, "base")
    visitor.open(entry="meek", skill="juggling")
    assert visitor.texts("[role=alert]")[0].startswith("There is no skill juggling")


def test_code_shows_the_wanted_approach_the_judged_one_and_its_tests(visitor, boards):
    visitor.open(entry="coder", board=board_id(boards["coder"]), skill="dfs_vs_bfs")
    assert visitor.texts(".item .note b") == ["depth-first search", "breadth-first search"]
    judged = "judged as depth-first search"
    assert visitor.texts(".response h3")[1::2] == [f"Steered · {judged} · passes its tests "] * 2
    assert [visitor.texts(f".response .{tone}").count(judged) for tone in ("better", "worse")] == [
        1,
        1,
    ]
    assert visitor.texts(".response h3")[0] == "Base · no whole solution · fails its tests "


def test_the_wide_code_board_has_its_own_columns(visitor):
    page = visitor.open(page="boards")
    page.get_by_label("Board", exact=True).select_option(label="Code solved as asked")
    assert {"solved as asked", "match rate", "pass rate"} <= set(visitor.texts(".standings button"))


def test_an_entrys_audit_is_that_of_its_runs(visitor, shared_repository):
    audit = audit_of(verify(shared_repository.root / "submissions/audited").runs)
    visitor.open(entry="audited")
    _, *lines = visitor.copied("Audit")
    expected = [list(row.values())[:3] for row in audit.report().tables[0].rows]
    assert [line[:3] for line in lines] == [
        [str(cell).replace("-", "−") for cell in row] for row in expected
    ]
    assert str(audit.lines["drift"].beside["random"]) in lines[-1][3]
    visitor.open(entry="part")
    assert visitor.copied("Audit")[1][3] == "a skill is missing, so there is no average"


def test_a_flagged_entry_says_why(visitor, leaderboard):
    (flag,) = leaderboard.flags["boast"]  # its base responses are not those of the marked entries
    visitor.open(entry="boast")
    assert f"flagged {flag}" in visitor.texts(".note")


def test_an_entry_leads_to_its_file_and_its_commands(visitor, leaderboard):
    page, summary = visitor.open(entry="meek"), leaderboard.entries["meek"].summary
    file = "leaderboard/submissions/meek/directions.safetensors"
    download = page.get_by_role("link", name="Download the direction file")
    assert download.get_attribute("href") == f"{REPOSITORY}/raw/HEAD/{file}"
    assert f"open_directions({file!r})" in visitor.texts(".listing")[0]
    commands = [reproducing_command("meek", summary.card, info) for info in summary.runs]
    assert visitor.texts(".command") == commands
    assert page.evaluate("document.documentElement.scrollHeight") < 2500


def test_without_a_repository_the_site_serves_the_direction_file(page, repository, tmp_path):
    folder = repository.submit("mine", repository.run("composition", COMPOSITE[:1], limit=1))
    assert board_command(repository, tmp_path / "site") == 0
    with Visitor(page, tmp_path / "site").open(entry="mine").expect_download() as started:
        page.get_by_role("link", name="Download the direction file").click()
    content = (folder / "directions.safetensors").read_bytes()
    assert Path(started.value.path()).read_bytes() == content


def test_the_list_of_entries_has_their_models_and_scores(visitor, boards):
    visitor.open(page="entries")
    head, first, *_ = visitor.copied("Entries")
    cells = dict(zip(head, first, strict=True))
    assert cells["model and board"] == "wide-model Own direction, atomic skills"
    assert cells["score"] == str(boards["audited"].rows[0].score)


def test_the_steps_of_submitting_are_commands_that_parse(visitor):
    visitor.open().get_by_role("link", name="Submit a method").click()
    lines = list(map(shlex.split, "\n".join(visitor.texts(".listing")).splitlines()))
    assert lines[0][:3] == ["git", "clone", REPOSITORY]
    ours = [words[1:] for words in lines if words[0] == "skillbench"]
    assert [name for name, *_ in ours] == ["extract", "audit", "submit", "verify"]
    for name, *arguments in ours:
        get_command(app).commands[name].make_context(name, arguments)


def test_a_site_with_no_entry_invites_one(page, repository, tmp_path):
    (tmp_path / "submissions").mkdir()
    assert board_command(repository, tmp_path / "site") == 0
    visitor = Visitor(page, tmp_path / "site")
    visitor.open()
    assert visitor.texts(".tracks dt") == [track.title for track in TRACKS]
    for name in ("boards", "entries"):
        visitor.open(page=name)
        assert "Submit the first" in visitor.texts(".empty")[0]


def test_a_submitters_text_stays_text(visitor):
    def foreign():
        return visitor.settled().locator("main :is(img, script, a[href^=javascript])").count()

    page = visitor.open()
    assert foreign() == 0
    page.get_by_role("link", name="See the boards").click()
    page.get_by_label("Model").select_option(label=f"{HOSTILE}, float32, lite")
    assert (HOSTILE in visitor.texts(f"{NAMES} small"), foreign()) == (True, 0)
    rows = csv.DictReader(visitor.download("the standings", "CSV").splitlines())
    assert next(rows)["method"] == f"'{HOSTILE}"
    assert r"=1\|50% \</script\>" in visitor.download("the standings", "Markdown")
    assert r"=1\textbar{}50\% \textless{}" in visitor.download("the standings", "LaTeX")
    page.get_by_role("link", name="hostile", exact=True).click()
    assert {HOSTILE, "javascript:alert(1)"} <= set(visitor.texts("dd"))
    (command,) = visitor.texts(".command")
    assert (HOSTILE in shlex.split(command), foreign()) == (True, 0)
    assert f"\nmodel = {HOSTILE!r}\n" in visitor.texts(".listing")[0]
    assert visitor.texts("dd a") == ["https://example.org/a"]
    page.get_by_text("Skills and responses").click()
    page.get_by_role("link", name=COMPOSITE[0]).click()
    responses = visitor.texts(".response pre")
    assert ([text[: len(HOSTILE)] for text in responses], foreign()) == ([HOSTILE] * 10, 0)
    visitor.open(page="entries")
    assert ("<b>broken" in visitor.texts("th"), foreign()) == (True, 0)
    visitor.open(entry=HOSTILE)
    assert (HOSTILE in visitor.texts("[role=alert]")[0], foreign()) == (True, 0)


BROKEN_WORDS = """() => [...document.querySelectorAll("th")].flatMap((cell) => {
  const broken = [], texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
  for (let text; (text = texts.nextNode()); )
    for (const { 0: word, index } of text.data.matchAll(/[a-z]+/gi)) {
      const range = new Range();
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) broken.push(word);
    }
  return broken;
})"""


def test_on_a_phone_every_view_fits_with_whole_words_and_a_number_in_sight(visitor, boards):
    page = visitor.open()
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    tables = ["page=overview", "page=boards", "page=entries", "page=reported", "entry=hostile"]
    tables.append(f"board={board_id(boards['audited'])}")
    for view in (*tables, "page=submit", f"entry=hostile&skill={COMPOSITE[0]}"):
        page.evaluate("(view) => { location.hash = view }", view)
        width = visitor.settled().evaluate("document.documentElement.scrollWidth")
        assert (width, page.evaluate(BROKEN_WORDS)) == (PHONE["width"], []), view
        if view in tables:
            number = page.locator("td.number").first.bounding_box()
            assert number["x"] + number["width"] < width, view
    colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert max(map(int, colour.strip("rgb()").split(","))) < 40
