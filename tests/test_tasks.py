"""What holds for every task, and for a toy one that only this file knows: points, in their own format."""

import ast
import io
import json
import re
import zipfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import unieval
from tests.conftest import ROOT
from tests.dashboard.visitor import Visitor
from unieval import store
from unieval.analysis.metrics import metric_of
from unieval.analysis.metrics.coco import Coco
from unieval.analysis.metrics.protocol import MetricValues, ScoringProtocol
from unieval.analysis.metrics.rates import Rates
from unieval.core.shapes import Shapes
from unieval.core.task import Metric
from unieval.geometry.oriented import turned
from unieval.readers import Files, contents, recognise
from unieval.readers.formats import FORMATS
from unieval.readers.formats.format import Format
from unieval.readers.raw import RawAnnotations, class_columns
from unieval.tasks import TASKS

SIDE, RADIUS, IMAGES, CLASSES = 400, 20, 240, ("ant", "bee", "fly")


class Points(Shapes):
    """They have no extent, so they are near where their bounds do not touch."""

    SIMILARITY = "Nearness"

    @classmethod
    def read(cls, coordinates, scale, refuse):
        refuse(np.isnan(coordinates).any(axis=1), "its point is no number.")
        return cls(
            np.hstack([coordinates * scale - 0.5, np.ones_like(coordinates)]), np.ones(len(coordinates))
        )

    def reach(self, at_least):
        return self.box + np.array([-0.5, -0.5, 1, 1]) * RADIUS

    def similarity(self, rows, true, found, crowd):
        return np.maximum(1 - np.hypot(*(self.box[rows, :2] - true.box[found, :2]).T) / RADIUS, 0)

    def outline(self, row, steps):
        return [self.box[row, :2] + np.array([[0, -5], [5, 5], [-5, 5]])]

    def coco_fields(self, row):
        return {"point": (self.box[row, :2] + 0.5).tolist()}


class Hits(ScoringProtocol):
    METRICS = {"hits": Metric("Hits", "The share of objects that are hit.", precedence=5)}  # noqa: RUF012

    def score(self, chosen, tally):
        return MetricValues({"hits": float(tally.found.sum() / max(tally.objects.sum(), 1))}, {})


def read_points(request):
    rows = json.loads(request.files.text(request.name))["spots"]
    table = pd.DataFrame(rows, columns=["image", "label", "x", "y", "score"])
    names, image = np.unique(table["image"], return_inverse=True)
    points = table[["x", "y"]].to_numpy(float)
    return RawAnnotations(
        source=request.title,
        format="Spots",
        where=lambda row: f"spot {row + 1}",
        image=image.astype(np.int32),
        image_names=names.tolist(),
        sizes=np.full((len(names), 2), float(SIDE)),
        **class_columns(table["label"].tolist()),
        boxes=np.hstack([points - 0.5, np.ones_like(points)]),
        convention="named",
        coordinates={Points: points},
        score=None if request.role == "truth" else table["score"].to_numpy(float),
    )


DETECTION = TASKS["detection"]
POINTS = replace(
    DETECTION,
    name="points",
    title="Points",
    shapes=Points,
    protocols=(Hits, Rates),
    headline=("hits", "precision"),
    can_redraw=False,
)
SPOTS = Format(name="Spots", recognises=lambda opening: opening.has_fields("spots"), read=read_points)


@pytest.fixture(autouse=True)
def listed(monkeypatch):
    """The toy's line in each list."""
    monkeypatch.setitem(TASKS, POINTS.name, POINTS)
    for module in (recognise, contents):
        monkeypatch.setattr(module, "FORMATS", (SPOTS, *FORMATS))


def as_table(rows):
    table = pd.DataFrame(rows, columns=["image", "label", "x", "y", "score"])
    return "csv", table.drop(columns=["x", "y"]).dropna(axis=1).to_csv(index=False)


def as_coco(rows, shape=lambda x, y: {}):
    records = [
        {"image_id": int(image[:-4]), "category_id": CLASSES.index(label) + 1, "bbox": [x, y, 40, 40]}
        | shape(x, y)
        | ({"id": at + 1} if score is None else {"score": score})
        for at, (image, label, x, y, score) in enumerate(rows)
    ]
    if "score" in records[0]:
        return "json", json.dumps(records)
    images = [{"id": at, "file_name": f"{at}.jpg", "width": SIDE, "height": SIDE} for at in range(IMAGES)]
    categories = [{"id": at + 1, "name": name} for at, name in enumerate(CLASSES)]
    return "json", json.dumps({"images": images, "categories": categories, "annotations": records})


def as_maps(rows):
    """At a quarter of the size, each row is a square of 100 pixels. All others are ignored."""
    maps = {image: np.full((SIDE // 4, SIDE // 4), 255, np.uint8) for image, *_ in rows}
    for image, label, x, y, _ in rows:
        maps[image][y // 4 : y // 4 + 10, x // 4 : x // 4 + 10] = CLASSES.index(label)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("classes.txt", "\n".join(CLASSES))
        for image, values in maps.items():
            Image.fromarray(values).save(file := io.BytesIO(), "PNG")
            archive.writestr(image.replace("jpg", "png"), file.getvalue())
    return "zip", packed.getvalue()


def weight(task):
    """How many a true row counts for."""
    return 100 if TASKS[task].is_dense else 1


# How each task's files hold rows of (image, label, x, y, score). A new task needs a line here.
WRITERS = {
    "classification": as_table,
    "multilabel": as_table,
    "detection": as_coco,
    "oriented": lambda rows: as_coco(rows, lambda x, y: {"poly": turned([x, y, 44, 30], y).ravel().tolist()}),
    "segmentation": lambda rows: as_coco(
        rows, lambda x, y: {"segmentation": [[x, y, x + 40, y, x + 40, y + 40, x, y + 30]]}
    ),
    "keypoints": lambda rows: as_coco(
        rows, lambda x, y: {"keypoints": [x, y, 2, x + 40, y, 2, x + 20, y + 40, 1]}
    ),
    "semantic": as_maps,
    "points": lambda rows: ("json", json.dumps({"spots": rows})),
}
each_task = pytest.mark.parametrize("task", [*TASKS, POINTS.name])


def true_rows(task):
    rng = np.random.default_rng(0)

    def label(image, at):
        return CLASSES[(image + at) % 3] if TASKS[task].is_multilabel else str(rng.choice(CLASSES))

    return [
        (f"{image}.jpg", label(image, at), 30 + 110 * at, int(rng.integers(30, 320)), None)
        for image in range(IMAGES)
        for at in range(
            1 if TASKS[task].is_single_label else 1 + (image % 4 == 0) if TASKS[task].is_multilabel else 3
        )
    ]


def predicted_rows(task, skill=0.9):
    """Bees are mostly taken for flies, and some predictions are off their object."""
    rng, rows = np.random.default_rng(1), []
    for image, label, x, y, _ in true_rows(task):
        is_right = rng.random() < skill * (0.3 if label == "bee" else 1)
        other = CLASSES[(CLASSES.index(label) + 1) % 3]
        off = int(rng.choice([2, 5, 16, 60], p=[0.5, 0.3, 0.1, 0.1]))
        rows.append((image, label if is_right else other, x + off, y, rng.uniform(0.4, 1)))
    if TASKS[task].is_multilabel:  # an image has each label once
        return list({row[:2]: row for row in rows}.values())
    return rows


@pytest.fixture
def write(tmp_path):
    def written(task, name, rows):
        ending, text = WRITERS[task](rows)
        (path := Path(mkdtemp(dir=tmp_path)) / f"{name}.{ending}").write_bytes(
            text if isinstance(text, bytes) else text.encode()
        )
        return path

    return written


@pytest.fixture
def evaluate(write):
    def evaluated(task, predicted=None, true=None):
        truth = write(task, "truth", true or true_rows(task))
        model = [] if predicted == [] else write(task, "model", predicted or predicted_rows(task))
        evaluation = unieval.evaluate(truth, model, confidence=0)
        assert evaluation.task == task and type(evaluation.task) is str
        return evaluation

    return evaluated


@each_task
def test_the_order_of_rows_changes_nothing(evaluate, task):
    given, backwards = evaluate(task), evaluate(task, predicted_rows(task)[::-1], true_rows(task)[::-1])
    assert backwards.metrics() == pytest.approx(given.metrics())
    assert backwards.outcomes() == given.outcomes()
    pd.testing.assert_frame_equal(backwards.matrix().counts, given.matrix().counts, check_like=True)


@each_task
def test_with_no_predictions_everything_is_missed(evaluate, task, tmp_path):
    evaluation = evaluate(task, [])
    assert len(evaluation) == evaluation.outcomes()["missed"] == len(true_rows(task)) * weight(task)
    assert not evaluation.metrics()[TASKS[task].headline[0]]
    assert not TASKS[task].label_evidence or evaluation.label_issues(min_probability=0).empty
    assert not evaluation.subsets()["recall"].any()
    assert evaluation.report(tmp_path / "report.html").stat().st_size


@each_task
def test_the_cells_add_up(evaluate, task):
    evaluation = evaluate(task)
    assert sum(evaluation.outcomes().values()) == len(evaluation)
    counts = evaluation.matrix().counts
    expected = pd.Series([row[1] for row in true_rows(task)]).value_counts() * weight(task)
    assert counts.sum(axis=1)[list(CLASSES)].to_dict() == expected.to_dict()
    assert evaluation.matrix(all_pairs=True).counts.to_numpy().sum() == len(evaluation)
    for mode in TASKS[task].modes:
        assert "<svg" in evaluation.matrix(mode).to_svg()


@each_task
def test_a_selection_has_its_count(evaluate, task, tmp_path):
    evaluation = evaluate(task)
    for cell in evaluation.marginal("true_class", "outcome").dropna().to_dict("records"):
        chosen = evaluation.where(true_class=cell["true_class"], outcome=cell["outcome"])
        exported = pd.read_csv(chosen.export(tmp_path / "selection.csv"))
        assert (
            cell["count"]
            == len(chosen)
            == (exported["pixels"].sum() if "pixels" in exported else len(exported))
        )
        assert len(exported) == chosen.grid().total


@each_task
def test_the_weak_class_and_the_better_model_are_found(evaluate, task):
    evaluation = evaluate(task)
    assert evaluation.subsets()["rule"].str.contains("bee").any()
    assert evaluation.findings()
    assert (
        unieval.compare(evaluate(task, predicted_rows(task, 0.5)), evaluation).verdict().direction == "better"
    )


@each_task
def test_every_export_works(evaluate, task, tmp_path):
    evaluation = evaluate(task)
    report = evaluation.report(tmp_path / "report.html").read_text("utf-8")
    assert TASKS[task].title in report
    assert all(metric_of(TASKS[task], name).title for name in evaluation.metrics())
    if TASKS[task].is_dense:
        for refused in (evaluation.label_issues, lambda: evaluation.export(tmp_path / "labels.json")):
            with pytest.raises(unieval.InputError, match="label maps"):
                refused()
        return
    issues = evaluation.label_issues(min_probability=0)
    corrected = evaluation.corrected(issues[issues["kind"] == "wrong_class"])
    assert corrected.evaluation.outcomes()["correct"] > evaluation.outcomes()["correct"]
    assert corrected.to_bytes()
    if TASKS[task].has_shapes:
        written = json.loads(evaluation.export(tmp_path / "labels.json").read_bytes())["annotations"]
        assert len(written) == len(true_rows(task))
        assert written[0].keys() >= evaluation.dataset.objects.shapes.coco_fields(0).keys()


@each_task
def test_every_page_works(write, task, monkeypatch):
    sides = {"truth": true_rows(task), "old": predicted_rows(task, 0.5), "new": predicted_rows(task)}
    with store.Intake() as intake:
        paths = {name: write(task, name, rows) for name, rows in sides.items()}
        kept = {
            name: intake.keep(Files(path.name, {path.name: path.read_bytes()}))
            for name, path in paths.items()
        }
        models = {name: store.Model(kept[name]) for name in ("old", "new")}
        run = store.add(
            store.Run(id=store.new_id(), name=task, kind="saved", truth=kept["truth"], by_model=models)
        )
    visitor = Visitor(monkeypatch, run=run.id, confidence=0.0)
    assert len(visitor.find("headline", ".//*[@data-metric]")) >= 2
    for page in sorted((ROOT / "pages").glob("*.py")):
        visitor.open(page.stem)
        assert not visitor.app.error, page.stem
    visitor.open("grid")
    assert visitor.in_grid() == len(visitor.csv()) >= len(sides["truth"])


def test_points_match_by_their_own_similarity(evaluate):
    evaluation, pairs = (
        evaluate("points"),
        list(zip(true_rows("points"), predicted_rows("points"), strict=True)),
    )
    hits = sum(true[1] == said[1] and said[2] - true[2] <= RADIUS / 2 for true, said in pairs)
    assert evaluation.outcomes()["correct"] == hits
    assert evaluation.metrics()["hits"] == hits / len(pairs)
    assert unieval.compare(evaluation, evaluation).verdict().metric == "hits"
    assert set(evaluation.label_issues(min_probability=0)["kind"]) == {"wrong_class"}


@pytest.mark.parametrize("rule", ["left_out", "excused"])
def test_unjudged_predictions_score_as_if_they_were_absent(evaluate, monkeypatch, rule):
    monkeypatch.setitem(TASKS, "points", replace(POINTS, protocols=(Coco, Rates, Hits)))
    rows = predicted_rows("points")
    whole = evaluate("points")
    table = whole.distribution.table
    is_gone = np.array([row[1] == "fly" for row in rows])
    if rule == "excused":
        is_gone[table.prediction[whole.where(outcome="correct").distribution.members]] = False
    expected = evaluate("points", [row for row, gone in zip(rows, is_gone, strict=True) if not gone])

    monkeypatch.setattr(Hits, rule, staticmethod(lambda dataset: dataset.predictions.label == 2))
    evaluation = evaluate("points")
    assert evaluation.outcomes() == expected.outcomes() | {"ignored": is_gone.sum()}
    for name in ("AP50", "precision", "recall"):
        assert evaluation.metrics()[name] == pytest.approx(expected.metrics()[name])
    ignored = evaluation.where(outcome="ignored")
    assert ignored.grid().total == is_gone.sum() and ignored.grid()._repr_html_()
    assert evaluation.findings() and evaluation.matrix().to_svg()


def test_no_code_asks_which_task_it_has():
    def is_name(node):
        return isinstance(node, ast.Constant) and node.value in TASKS

    asking = []
    for path in (*ROOT.glob("unieval/**/*.py"), *ROOT.glob("pages/*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Compare | ast.Subscript | ast.Match):
                code = ast.unparse(node)
                names_a_task = "task" in code.lower() and any(map(is_name, ast.walk(node)))
                if names_a_task or re.search(r"(objects|predictions|side)\.(box|area) is (not )?None", code):
                    asking.append(f"{path.relative_to(ROOT)}:{node.lineno}")
    assert not asking


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_bytes()) for path in ROOT.glob("unieval/**/*.py"))
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []
