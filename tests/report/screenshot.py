"""Remake docs/images/report.png: python -m tests.report.screenshot"""

from pathlib import Path
from tempfile import TemporaryDirectory

import verides as vd
from tests.report.browsing import chromium, visiting

ROOT = Path(__file__).parents[2]


def main():
    with TemporaryDirectory() as folder, chromium() as browser:
        file = Path(folder, "report.html")
        vd.report(ROOT / "specs/milling_cell.py", file)
        with visiting(browser, file, device_scale_factor=1.5) as page:
            summary = page.locator("#summary").bounding_box()
            down = summary["y"] + summary["height"] + 16
            clip = {"x": 0, "y": 0, "width": page.viewport_size["width"], "height": down}
            page.screenshot(path=ROOT / "docs/images/report.png", clip=clip, full_page=True)


if __name__ == "__main__":
    main()
