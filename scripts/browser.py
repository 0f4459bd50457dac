"""The Chromium that prints the PDF and runs the browser tests.

python -m scripts.browser installs one if none is found.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Browser, Playwright, sync_playwright

# The headless shell is Chromium without its window, and opens a page in half the time.
SHELL = "chromium-headless-shell"
NAMES = [SHELL, "chromium", "chromium-browser", "google-chrome", "microsoft-edge"]
NO_PHONING_HOME = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


def find(playwright: Playwright) -> str | None:
    places = [*map(shutil.which, NAMES), playwright.chromium.executable_path]
    return next((place for place in places if place and Path(place).exists()), None)


def launch(playwright: Playwright) -> Browser:
    """With scrollbars, as readers on Windows and Linux have them. Playwright would hide them."""
    return playwright.chromium.launch(
        executable_path=find(playwright),
        args=NO_PHONING_HOME,
        ignore_default_args=["--hide-scrollbars"],
    )


def install() -> None:
    """Debian's package where we may install one. Otherwise Playwright's, in the user's cache."""
    if shutil.which("apt-get") and os.geteuid() == 0:
        quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-y", "-qq", SHELL], check=True, env=quiet)
    else:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)


if __name__ == "__main__":
    with sync_playwright() as playwright:
        if not find(playwright):
            install()
