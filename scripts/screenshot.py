"""Takes a picture of a site that `skillbench board -o` wrote. It needs Playwright and Chromium.

python scripts/screenshot.py site docs/board.png --board "Vector composition"
"""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

QUIET = ["--disable-gpu", "--disable-quic"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--view", default="", help="what follows # in a view's address")
    parser.add_argument("--board", "--suite", help="a board's title, as the site lists it")
    parser.add_argument("--width", type=int, default=1200)
    parser.add_argument("--height", type=int, help="the default is the whole page")
    parser.add_argument("--dark", action="store_true")
    given = parser.parse_args()
    if not (chromium := shutil.which("chromium")):
        parser.error("chromium is not on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page(
            viewport={"width": given.width, "height": given.height or 600},
            device_scale_factor=2,
            color_scheme="dark" if given.dark else "light",
        )
        view = given.view or ("page=boards" if given.board else "")
        page.goto(f"{(given.site / 'index.html').resolve().as_uri()}#{view}")
        page.locator("h1").wait_for()
        if given.board:
            (board,) = page.get_by_label("Board", exact=True).select_option(label=given.board)
            page.locator(f"main[data-address*='{board}']").wait_for()
            page.get_by_label("Board", exact=True).blur()
        page.screenshot(path=given.picture, full_page=not given.height)
