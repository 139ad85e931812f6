"""The main path in Firefox: upload, read the findings, and open the pictures behind a cell."""

import os
import shutil
import subprocess

import pytest
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette

import unieval
from tests.browser_support import PATIENCE_MS
from tests.hosting.servers import free_port

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
# Components draw inside shadow roots, which a selector does not enter.
FIND = """
const within = root => [...root.querySelectorAll('*')].flatMap(each => [
    ...(each.matches(arguments[0]) ? [each] : []), ...(each.shadowRoot ? within(each.shadowRoot) : [])]);
const resting = document.querySelector('[data-test-script-state="notRunning"]');
return resting && within(document).find(each => each.textContent.includes(arguments[1]));
"""


@pytest.fixture
def firefox(tmp_path):
    if not FIREFOX and not os.environ.get("CI"):
        pytest.skip("Firefox is not installed")
    port = free_port()
    # With no such proxy, Firefox can reach nothing but this machine.
    preferences = {"marionette.port": port, "network.proxy.type": 1}
    for scheme in ("http", "ssl"):
        preferences |= {f"network.proxy.{scheme}": "127.0.0.1", f"network.proxy.{scheme}_port": free_port()}
    lines = (f"user_pref({name!r}, {value!r});\n" for name, value in preferences.items())
    (tmp_path / "user.js").write_text("".join(lines))
    command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", tmp_path]
    with subprocess.Popen(command, env=os.environ | {"HOME": str(tmp_path)}) as process:
        try:
            browser = Marionette(port=port)
            browser.start_session(timeout=PATIENCE_MS / 1000)
            browser.set_window_rect(width=1440, height=1000)
            yield browser
            browser.delete_session()
        finally:
            process.terminate()


def find(browser, selector, text=""):
    return Wait(browser, PATIENCE_MS / 1000).until(
        lambda _: browser.execute_script(FIND, [selector, text]), message=f"no {selector} with {text!r}"
    )


def test_from_an_upload_to_the_pictures_behind_a_cell(firefox, server, samples):
    folder = samples / "groceries"
    files = {"truth": "truth.json", "predictions": "baseline.json", "images": "images.zip"}
    evaluation = unieval.evaluate(folder / "truth.json", folder / "baseline.json")

    firefox.navigate(server.link("data"))
    find(firefox, "[role=tab]", "Upload or open").click()
    for slot, name in files.items():
        find(firefox, f".st-key-slot-{slot} input[type=file]").send_keys(str(folder / name))
        find(firefox, f".st-key-slot-{slot} [data-testid=stFileChip]")
    find(firefox, ".st-key-upload-go button:enabled").click()
    find(firefox, "[data-testid=stMain]", "How your files were read")
    query = firefox.get_url().partition("?")[2]

    firefox.navigate(f"{server.url}/?{query}")
    find(firefox, ".unieval", evaluation.findings()[0].sentence)
    find(firefox, ".unieval", f"{evaluation.metrics()['recall']:.1%}")

    firefox.navigate(f"{server.url}/matrix?{query}")
    row = find(firefox, ".matrix-rows [data-event]", "lemon").rect
    column = find(firefox, ".matrix-columns [data-event]", "orange").rect
    x, y = int(column["x"] + column["width"] / 2), int(row["y"] + row["height"] / 2)
    firefox.actions.sequence("pointer", "mouse").pointer_move(x, y).click().perform()
    confused = evaluation.where(true_class="lemon", predicted_class="orange", leading=True)
    assert find(firefox, f'.mosaic[data-total="{len(confused)}"]').rect["height"] > 40
    assert "something went wrong" not in firefox.find_element(By.TAG_NAME, "body").text
