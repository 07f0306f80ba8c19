"""Writes every screen of the review page to a folder: wide and narrow, light and dark. Two more are the README's."""

import argparse
from itertools import product
from pathlib import Path
from typing import Literal
from urllib.parse import urljoin

from playwright.sync_api import Page, expect

from postern_dev.harness import scratch
from postern_dev.page import shop
from postern_dev.page.browser import chromium, review

SCHEMES: tuple[Literal["light", "dark"], ...] = ("light", "dark")
# Each screen's address, and the keys to press there.
SCREENS = {
    "inbox": ("inbox", ""),
    "new-task": ("inbox", "c"),
    "changes": ("changes?branch=agent/rounding", ""),
    "comment": ("changes?branch=agent/rounding", "nnnnjjjJc"),
    "merge": ("changes?branch=agent/rounding", "m"),
    "keys": ("changes?branch=agent/rounding", "?"),
    "side-by-side": ("changes?branch=agent/rounding", "snnnn"),
    "conversation": ("task?branch=agent/rounding", ""),
    "failed-check": ("task?branch=agent/search", ""),
    "agent": ("agent?branch=agent/export", ""),
    "stuck-agent": ("agent?branch=agent/thumbnails", ""),
    "no-agent": ("agent?branch=agent/wishes", ""),
    "question": ("task?branch=agent/basket", ""),
    "edit": ("task?branch=agent/rounding", "e"),
    "tasks": ("tasks", ""),
    "held": ("changes?number=4", ""),
    "activity": ("activity", ""),
    "failure": ("task?branch=agent/none", ""),
}


def reach(page: Page, address: str, keys: str) -> None:
    page.goto(urljoin(page.url, address))
    expect(page.locator(".file:not(.folded) .body:empty")).to_have_count(0)
    for key in keys:
        page.keyboard.press(key)


def shoot(page: Page, address: str, keys: str, file: Path) -> None:
    reach(page, address, keys)
    # Colours may still be on their way.
    page.wait_for_timeout(700)
    page.screenshot(path=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    with scratch() as world, chromium() as browser:
        url = review(shop.stock(world)).url
        empty = review(world.repository({"a": ""})).url
        for (size, width, height), scheme in product([("wide", 1360, 900), ("narrow", 390, 844)], SCHEMES):
            for name, (address, keys) in [*SCREENS.items(), ("welcome", ("inbox", ""))]:
                with browser.new_page(viewport={"width": width, "height": height}, color_scheme=scheme) as page:
                    page.goto(empty if name == "welcome" else url)
                    shoot(page, address, keys, folder / f"{name}-{size}-{scheme}.png")
        with browser.new_page(viewport={"width": 1200, "height": 1000}, device_scale_factor=1.5) as page:
            page.goto(url)
            reach(page, "changes?branch=agent/rounding", "vvv")
            expect(page.locator("#viewed-count")).to_have_text("3")
            # By way of another page, so that the browser doesn't return to the same line.
            reach(page, "inbox", "")
            shoot(page, "changes?branch=agent/rounding", "", folder / "page.png")
            page.set_viewport_size({"width": 1200, "height": 920})
            shoot(page, "agent?branch=agent/export", "", folder / "agent.png")


if __name__ == "__main__":
    main()
