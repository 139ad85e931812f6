"""Retake the pictures in docs/images, from the grocery sample."""

import tempfile
from typing import Any

from tests.browser_support import ROOT, chromium, new_page, serve, settle, visit

LEMONS_AS_ORANGES = [
    {"variable": "true_class", "values": ["lemon"]},
    {"variable": "predicted_class", "values": ["orange"]},
    {"variable": "leading", "values": [True]},
]
VIEWS: dict[str, dict[str, Any]] = {
    "overview": {"page": ""},
    "presenting": {"page": "", "present": 2},
    "matrix": {"page": "matrix", "selection": LEMONS_AS_ORANGES},
    "subsets": {"page": "subsets", "subset": [{"variable": "scene", "values": ["dark"]}]},
    "compare": {"page": "compare"},
}


def main() -> None:
    with tempfile.TemporaryDirectory() as home, serve(home) as server, chromium() as browser:
        page = new_page(browser)
        for name, view in VIEWS.items():
            visit(page, server.link(**view))
            page.get_by_role("progressbar").wait_for(state="detached")
            settle(page)
            for update in page.get_by_role("button", name="Update the findings").all():
                update.click()
                settle(page)
            page.screenshot(path=ROOT / "docs" / "images" / f"{name}.jpg", quality=88)


if __name__ == "__main__":
    main()
