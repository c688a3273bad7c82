"""The site's files, and the site itself in Chromium, opened from file://."""

import json
import shlex
import shutil
from urllib.parse import urlencode
from uuid import uuid4

import pytest

from skillbench.cli import main
from skillbench.leaderboard.site import write_site
from skillbench.tasks.math import ATOMIC, COMPOSITE

HOSTILE = "=1|50% </script><img src=x onerror=alert(1)> <a href='javascript:alert(1)'>x</a>"
NAMES = ".standings .who > span:last-child"


def board_command(repository, site):
    return main(["board", "--submissions", str(repository.root / "submissions"), "-o", str(site)])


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


@pytest.fixture(scope="module")
def site(shared_repository):
    submit, run = shared_repository.submit, shared_repository.run
    submit("strong", run("composition", base=2, txt_c=3, vec=lambda _, n: n > 0))
    submit("meek", run("composition", base=2, txt_c=3, vec=1), run("steerability", ATOMIC))
    submit("boast", run("composition", vec=5), marked=False)
    submit("part", run("composition", COMPOSITE[:2], vec=5))
    nested = json.loads('{"__proto__":' * 180 + "1" + "}" * 180)
    info = {"command": HOSTILE, "steering": {"vec": nested, "random": nested}}
    odd = {"said": HOSTILE, "setup": {"model": HOSTILE}, "info": info}
    card = {"method": HOSTILE, "licence": "javascript:alert(1)", "link": "https://example.org/a"}
    submit("hostile", run("composition", **odd), description=HOSTILE, **card)
    (shared_repository.root / "submissions" / "<b>broken").mkdir()
    write_site(shared_repository.build(), shared_repository.root / "the site")
    return shared_repository.root / "the site"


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
        self.page.locator(f'main[data-address="{address}"]').wait_for()
        return self.page

    def texts(self, selector):
        return self.settled().locator(selector).all_text_contents()

    def names(self):
        own_text = "nodes => nodes.map((node) => node.firstChild.textContent)"
        return self.settled().locator(NAMES).evaluate_all(own_text)


@pytest.fixture
def visitor(page, site):
    yield (visitor := Visitor(page, site))
    assert not visitor.trouble
    assert all(url.startswith(site.as_uri()) for url in visitor.requests)


def test_the_first_view_loads_one_board_and_no_responses(visitor):
    visitor.open()
    data = [url.rpartition("/")[2][:5] for url in visitor.requests if "skillbench-data" in url]
    assert data == ["index", "board"]
    controls = ["base", "prompt", "txt_c", "txt_cot", "random"]
    assert visitor.names() == ["strong", "meek", *controls, "boast", "part"]
    assert visitor.texts(".standings .figure b")[:4] == ["80.0", "+40.0", "+60.0", "+20.0"]
    assert visitor.texts(".heat tbody tr:last-child td") == (
        ["40%", "+40", "−20", "+20", "−20", "−20", "+60", "–"]
    )


def test_sorting_keeps_the_self_reported_below_and_survives_a_reload(visitor):
    page = visitor.open()
    page.get_by_role("button", name="accuracy").press("Enter")
    assert visitor.names()[:2] == ["meek", "strong"]
    page.keyboard.press("Enter")  # the button still has the focus
    assert visitor.names()[:3] == ["strong", "meek", "txt_c"]
    page.get_by_role("button", name="name").click()
    page.reload()
    assert visitor.names()[:3] == ["meek", "strong", "base"]


def test_the_chart_draws_each_gain_on_its_axis(visitor):
    def middle(locator):
        box = locator.bounding_box()
        return box["x"] + box["width"] / 2

    page = visitor.open()
    for against, tick in {"over base": "+40", "over random": "+60"}.items():
        page.get_by_role("button", name=against).last.click()
        axis = visitor.settled().locator(".tick")
        zero, last = middle(axis.get_by_text("0", exact=True)), middle(axis.last)
        share = (middle(page.locator(".point").first) - zero) / (last - zero)
        assert share * int(axis.last.text_content()) == pytest.approx(int(tick), abs=0.5)


def test_choosing_a_suite_and_going_back(visitor):
    page = visitor.open()
    page.get_by_label("Suite").select_option(label="Own direction, atomic skills")
    assert visitor.names() == ["meek", "base", "prompt", "random"]
    page.go_back()
    assert visitor.names()[0] == "strong"


def test_from_the_heat_map_to_the_helped_and_the_hurt_by_keyboard(visitor):
    page = visitor.open()
    page.get_by_role("region", name="Gain by skill").focus()
    for key in ("Tab", "ArrowRight", "ArrowDown", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    page.locator(".item").first.wait_for()
    assert visitor.texts("h1:focus") == [COMPOSITE[1]]
    assert visitor.texts(".toggles button") == ["all 5", "helped 3", "hurt 1", "unchanged 1"]
    page.get_by_role("button", name="hurt").press("Space")
    base, steered = visitor.texts(".response pre")
    assert ("\\boxed" in base, steered) == (True, "I cannot tell.")


def test_a_submitters_text_stays_text(visitor):
    def foreign():
        return visitor.settled().locator("main :is(img, script, a[href^=javascript])").count()

    page = visitor.open()
    page.get_by_label("Model").select_option(label=f"{HOSTILE}, float32, lite")
    assert (HOSTILE in visitor.texts(".who small"), foreign()) == (True, 0)
    page.get_by_role("link", name="hostile", exact=True).click()
    assert {HOSTILE, "javascript:alert(1)"} <= set(visitor.texts("dd"))
    (command,) = visitor.texts(".command")
    assert (HOSTILE in shlex.split(command), foreign()) == (True, 0)
    assert visitor.texts("dd a") == ["https://example.org/a"]
    page.get_by_text("Skills and responses").click()
    page.get_by_role("link", name=COMPOSITE[0]).click()
    responses = visitor.texts(".response pre")
    assert ([text[: len(HOSTILE)] for text in responses], foreign()) == ([HOSTILE] * 10, 0)
    visitor.open(page="entries")
    assert ("<b>broken" in visitor.texts("th"), foreign()) == (True, 0)
    visitor.open(entry=HOSTILE)
    assert (HOSTILE in visitor.texts("[role=alert]")[0], foreign()) == (True, 0)


def test_no_view_is_wider_than_a_phone_and_dark_mode_is_dark(visitor):
    page = visitor.page
    page.set_viewport_size({"width": 340, "height": 700})
    page.emulate_media(color_scheme="dark")
    responses = visitor.open().locator(".heat a").first.get_attribute("href")
    for view in ("", "#entry=hostile", "#page=entries", "#page=reported", responses):
        page.evaluate("(view) => { location.hash = view }", view)
        assert visitor.settled().evaluate("document.documentElement.scrollWidth") <= 340, view
    colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert max(map(int, colour.strip("rgb()").split(","))) < 40
