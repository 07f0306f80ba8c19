"""Starting `postern review`, and the Chromium or Firefox on PATH to open it with."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from playwright.sync_api import Browser, BrowserContext, Playwright, sync_playwright

from postern_dev.harness import Repo, postern, require

Scheme = Literal["light", "dark"]
BrowserName = Literal["chromium", "firefox"]
ENVIRONMENT = {"PATH": "/usr/bin:/bin"}
# Otherwise each browser calls home as it starts.
QUIET_CHROMIUM = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
QUIET_FIREFOX: dict[str, str | float | bool] = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
# The bits of Firefox's pointer capabilities. Without a display it has none.
COARSE = 1
FINE = 2
HOVER = 4


@dataclass(frozen=True)
class Device:
    width: int
    height: int
    touch: bool = False
    scheme: Scheme = "light"
    reduced_motion: bool = False


@dataclass
class Review:
    process: subprocess.Popen[bytes]
    url: str


def review(owner: Repo, *flags: str) -> Review:
    process = owner.world.start(postern(), "review", "--no-open", "--json", *flags, cwd=owner.path)
    assert process.stdout
    return Review(process, json.loads(process.stdout.readline())["url"])


def find(name: str) -> str | None:
    program = shutil.which(name)
    require(program, f"{name} is not on the PATH")
    return program


def launch_chromium(playwright: Playwright) -> Browser:
    return playwright.chromium.launch(executable_path=find("chromium"), args=QUIET_CHROMIUM, env={**ENVIRONMENT})


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@contextmanager
def firefox(playwright: Playwright, device: Device) -> Iterator[Browser]:
    """It needs `tools.patch_playwright`. Firefox can't set media features for one context, so they are preferences."""
    pointer = COARSE if device.touch else FINE | HOVER
    preferences = QUIET_FIREFOX | {
        # With no desktop to show it, a notification would fail.
        "alerts.useSystemBackend": False,
        "dom.w3c_touch_events.enabled": int(device.touch),
        "ui.allPointerCapabilities": pointer,
        "ui.primaryPointerCapabilities": pointer,
        "ui.prefersReducedMotion": int(device.reduced_motion),
        "ui.systemUsesDarkTheme": int(device.scheme == "dark"),
        "ui.useOverlayScrollbars": int(device.touch),
    }
    with (
        tempfile.TemporaryDirectory(prefix="postern-firefox-") as home,
        playwright.firefox.launch(
            channel="moz-firefox",
            executable_path=find("firefox-esr"),
            firefox_user_prefs=preferences,
            # A release of Firefox ignores `services.settings.server` unless it is kept to local connections.
            env={**ENVIRONMENT, "HOME": home, "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"},
        ) as browser,
    ):
        yield browser


class Browsers(ExitStack):
    """Contexts in either browser. Each is started when first needed, and runs until `close()`."""

    def __init__(self) -> None:
        super().__init__()
        self.firefoxes: dict[Device, Browser] = {}

    @cached_property
    def playwright(self) -> Playwright:
        return self.enter_context(sync_playwright())

    @cached_property
    def chromium(self) -> Browser:
        return self.enter_context(launch_chromium(self.playwright))

    def firefox(self, device: Device) -> Browser:
        if device not in self.firefoxes:
            self.firefoxes[device] = self.enter_context(firefox(self.playwright, device))
        return self.firefoxes[device]

    def new_context(self, name: BrowserName, device: Device) -> BrowserContext:
        browser = self.firefox(device) if name == "firefox" else self.chromium
        return browser.new_context(
            viewport={"width": device.width, "height": device.height},
            has_touch=device.touch,
            is_mobile=device.touch,
            color_scheme=device.scheme,
            reduced_motion="reduce" if device.reduced_motion else "no-preference",
        )
