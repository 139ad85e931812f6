"""The label editor and the bulk review, by mouse and keyboard."""

import json

import pytest
from PIL import Image
from playwright.sync_api import expect

import unieval
from tests.browser_support import new_page, serve, settle, visit
from unieval import store
from unieval.analysis.label_issues.fixes import Fix
from unieval.analysis.wording import percent

SIZE, IMAGES = (400, 300), 24
CAT, DOG, STRAY = [40, 40, 100, 100], [240, 60, 100, 120], [60, 200, 60, 60]
GIVEN = [("cat", CAT), ("dog", DOG)]


class Project:
    """Every image has a cat and a dog, and the model sees a second cat in each."""

    def __init__(self, folder):
        self.folder, self.home = folder, folder / "home"
        self.truth, self.model = folder / "truth.json", folder / "model.json"
        images = [
            {"id": at, "file_name": f"{at}.png", "width": SIZE[0], "height": SIZE[1]} for at in range(IMAGES)
        ]
        (folder / "images").mkdir()
        labels, found = [], []
        for at in range(IMAGES):
            Image.new("RGB", SIZE, (90, 10 * at, 120)).save(folder / f"images/{at}.png")
            for category, box in ((1, CAT), (2, DOG)):
                labels.append({"id": len(labels) + 1, "image_id": at, "category_id": category, "bbox": box})
            for category, box in ((1, [42, 40, 100, 100]), (2, DOG), (1, STRAY)):
                found.append({"image_id": at, "category_id": category, "bbox": box, "score": 0.99 - at / 500})
        categories = [{"id": at, "name": name} for at, name in enumerate(["cat", "dog", "<i>fox"], 1)]
        self.truth.write_text(json.dumps({"images": images, "annotations": labels, "categories": categories}))
        self.model.write_text(json.dumps(found))
        self.evaluation = unieval.evaluate(self.truth, self.model)
        self.run = store.run_in_place(self.truth, [self.model])

    def serve(self):
        return serve(self.home, self.truth, self.model, "--images", self.folder / "images")

    def edits(self):
        return self.evaluation.edits(unieval.saved_fixes(self.run.id))

    def labels(self, image="0.png"):
        return [(row[0], list(row[1:5])) for row in self.edits().labels(image).itertuples(index=False)]


@pytest.fixture(scope="module")
def served(browser, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("project"))
    with project.serve() as project.server:
        yield project


@pytest.fixture
def project(served, monkeypatch):
    monkeypatch.setenv("UNIEVAL_HOME", str(served.home))
    store.remove(served.run.id)
    return served


@pytest.fixture
def colleague(browser):
    page = new_page(browser)
    yield page
    page.context.close()


def review(page, project, **options):
    visit(page, project.server.link("labels", options={"labels": options}))


def edit(page):
    page.keyboard.press("e")
    expect(page.locator(".label-editor")).to_be_visible()


def on_screen(page, x, y):
    frame = page.locator(".label-editor .frame").bounding_box()
    return frame["x"] + x * frame["width"] / SIZE[0], frame["y"] + y * frame["height"] / SIZE[1]


def click(page, x, y):
    page.mouse.click(*on_screen(page, x, y))


def drag(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=3)
    page.mouse.up()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page, changes):
    expect(page.locator(".label-editor .status")).to_contain_text(f"{changes} change")


def test_draw_move_relabel_delete_flag_and_undo_by_mouse(page, project):
    review(page, project)
    page.get_by_role("button", name="Edit").click()
    expect(page.locator(".label-editor")).to_be_visible()
    drag(page, (200, 220), (260, 280))
    page.get_by_role("option", name="<i>fox").click()
    drag(page, (230, 250), (250, 240))  # the new label, perhaps before the server has named it
    click(page, 90, 90)
    drag(page, (140, 140), (160, 150))
    page.get_by_placeholder("Type a class").click()
    page.get_by_role("option", name="dog").click()
    click(page, 290, 120)
    page.get_by_role("button", name="Delete").click()
    page.get_by_label("Comment").fill("<b>blurred")
    page.get_by_role("button", name="Flag", exact=True).click()
    saved(page, 6)
    assert project.labels() == [("dog", [40, 40, 120, 110]), ("<i>fox", [220, 210, 60, 60])]
    assert project.edits().flags == {"0.png": "<b>blurred"}

    page.get_by_role("button", name="Done").click()
    after = project.evaluation.corrected(project.edits()).evaluation.metrics()
    expect(page.locator('[data-metric="AP"]')).to_have_text(percent(after["AP"]))
    assert percent(after["AP"]) != percent(project.evaluation.metrics()["AP"])
    page.get_by_role("tab", name="Flagged").click()
    page.get_by_role("row", name="<b>blurred").get_by_text("Edit").click()
    for left in range(5, 0, -1):
        page.locator(".label-editor .undo").click()
        saved(page, left)
    assert project.labels() == [*GIVEN, ("<i>fox", [200, 220, 60, 60])] and not project.edits().flags
    page.get_by_role("button", name="Done").click()
    settle(page)
    press(page, "z")
    expect(page.get_by_text("Taken back: Add “<i>fox” on 0.png.")).to_be_visible()
    assert project.labels() == GIVEN


def test_quick_keys_all_count_and_none_reaches_the_page_behind(page, project):
    review(page, project)
    edit(page)
    press(page, "a", "x", "]", "Shift+ArrowRight", "ArrowDown", "Alt+ArrowLeft", "c", *"wolf", "Enter")
    press(
        page,
        "n",
        "ArrowRight",
        "Enter",
        "d",
        "Enter",
        "Delete",
        "z",
        "]",
        "]",
        "Delete",
        "f",
        *"axe",
        "Enter",
    )
    saved(page, 6)
    press(page, "Escape")
    expect(page.get_by_text("0 accepted · 0 rejected · 5 edits")).to_be_visible()
    first, adopted, drawn = project.labels()
    assert (first, adopted) == (("wolf", [50, 41, 99, 100]), ("cat", STRAY))
    assert drawn == ("dog", [160, 119, 82, 62]) and project.edits().flags == {"0.png": "axe"}
    expect(page.locator(".label-suggestion .source")).to_contain_text("1.png")


def test_a_suggestion_says_that_its_image_has_been_edited(page, project):
    review(page, project)
    edit(page)
    drag(page, (200, 220), (260, 280))
    page.get_by_role("option", name="<i>fox").click()
    saved(page, 1)
    page.get_by_role("button", name="Done").click()
    expect(page.locator(".label-suggestion")).to_contain_text("shown without its 1 saved change")


def test_two_reviewers_edit_one_image(page, colleague, project):
    for each in (page, colleague):
        review(each, project)
        edit(each)
        click(each, 90, 90)
    drag(page, (90, 90), (100, 90))
    saved(page, 1)
    drag(colleague, (90, 90), (90, 120))
    expect(colleague.get_by_role("alert")).to_contain_text("Another tab changed that first")
    expect(colleague.locator(".chosen-box")).to_have_text("100 × 100 at 50, 40")
    press(colleague, "c", "d", "Enter")
    saved(colleague, 2)
    assert project.labels() == [("dog", [50, 40, 100, 100]), ("dog", DOG)]

    press(page, "z")
    expect(page.locator(".chosen-name")).to_have_text("dog")
    expect(page.locator(".label-editor .undo")).to_be_disabled()
    assert project.labels() == [("dog", CAT), ("dog", DOG)]


def test_two_reviewers_accept_in_bulk_and_undo(page, colleague, project):
    review(colleague, project)
    review(page, project)
    page.get_by_text("In bulk").click()
    expect(page.locator(".fix-tile")).to_have_count(18)
    settle(page)
    press(colleague, "x")
    expect(colleague.get_by_text("0 accepted · 1 rejected")).to_be_visible()

    page.get_by_role("button", name="Tick all").click()
    page.get_by_label("on 2.png").uncheck()
    press(page, "ArrowRight", "Space")
    page.get_by_role("button", name="Accept 16, reject 2").dblclick()
    expect(page.get_by_text("15 accepted · 3 rejected")).to_be_visible()
    expect(page.get_by_text("83% accepted so far")).to_be_visible()
    expect(page.get_by_text("another tab was first, and rejected")).to_be_visible()
    expect(page.locator(".fix-tile")).to_have_count(IMAGES - 18)
    assert {Fix.of_key(key).image for key in project.edits()} == {f"{at}.png" for at in (1, *range(4, 18))}

    settle(page)
    press(page, "z")
    expect(page.get_by_text("0 accepted · 1 rejected")).to_be_visible()
    expect(page.locator(".fix-tile")).to_have_count(18)
    page.get_by_role("button", name="Tick none").click()
    expect(page.locator(".decide kbd")).to_have_text("X")
    press(page, "a")  # which has nothing to accept
    page.get_by_role("button", name="Tick all").click()
    press(page, "x", "a")
    expect(page.get_by_text("18 accepted · 1 rejected")).to_be_visible()

    settle(page)
    press(page, "z")
    expect(page.locator(".fix-tile")).to_have_count(18)
    page.get_by_role("button", name="Tick none").click()
    press(page, "x")
    expect(page.get_by_text("0 accepted · 19 rejected")).to_be_visible()
    settle(page)
    page.locator(".fix-tile input").first.focus()
    press(page, "z")
    expect(page.get_by_text("0 accepted · 1 rejected")).to_be_visible()


def test_a_mask_is_replaced_from_a_tile(page, server):
    visit(page, server.link("grid", run="groceries", task="segmentation", options={"grid": {"order": "iou"}}))
    page.locator(".crop").first.click()
    page.get_by_text("Edit labels").click()
    chosen = page.locator(".label-editor path.chosen")
    given = chosen.get_attribute("d")
    expect(page.get_by_role("button", name="New box")).to_have_count(0)
    press(page, "ArrowRight", "r")
    saved(page, 1)
    assert chosen.get_attribute("d") != given and "h" not in chosen.get_attribute("d")
    press(page, "Escape")
    expect(page.locator(".pair-detail")).to_contain_text("1 change to this image")
    expect(page.locator(".pair-detail .place")).to_have_text("1 of 144")
    edit(page)
    press(page, "z")
    expect(chosen).to_have_attribute("d", given)


@pytest.mark.parametrize("task", ["classification", "multilabel"])
def test_labels_of_whole_images(page, tmp_path, monkeypatch, task):
    truth, model = tmp_path / "truth.csv", tmp_path / "model.csv"
    truth.write_text("image,cat,dog,fox\na,1,0,0\nb,0,1,0\nc,0,0,1\n")
    model.write_text("image,cat,dog,fox\na,0.05,0.9,0.05\nb,0.05,0.9,0.05\nc,0.05,0.05,0.9\n")
    monkeypatch.setenv("UNIEVAL_HOME", str(tmp_path))
    with serve(tmp_path, truth, model, "--task", task) as server:
        visit(page, server.link("labels"))
        edit(page)
        page.get_by_role("option", name="fox").click()
        press(page, "c", "d", "Enter")
        saved(page, 2)
    edits = unieval.evaluate(truth, model, task=task).edits(unieval.saved_fixes(store.saved_runs()[0].id))
    expected = ["fox", "dog"] if task == "multilabel" else ["dog"]
    assert edits.labels("a")["class"].tolist() == expected


@pytest.mark.parametrize("options", [{}, {"in_bulk": True, "issue": "wrong_class"}], ids=["single", "bulk"])
def test_the_page_fits_a_small_window(page, server, options):
    page.set_viewport_size({"width": 1024, "height": 700})
    visit(page, server.link("labels", run="groceries", options={"labels": options | {"rest": True}}))
    expect(page.locator(".decide, [class*=st-key-label-accept] button")).to_be_in_viewport(ratio=1)
    for table in page.locator(".plain-table:visible").all():
        assert table.evaluate("table => table.scrollWidth <= table.clientWidth")
