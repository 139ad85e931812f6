"""A baseline that is compared with several models is resampled once."""

import pandas as pd

import unieval
from tests.readers import writers
from tests.readers.writers import random_scene
from unieval.analysis.metrics import resampling


def test_a_baseline_is_resampled_once_with_the_same_intervals(monkeypatch):
    scene = random_scene(images=30)

    def model(count):
        return unieval.evaluate(writers.coco(scene), writers.results(scene)[:count], confidence=0)

    alone = [unieval.compare(model(None), model(count)).metrics() for count in (40, 50)]
    scored, scorer = [], resampling.Scorer
    monkeypatch.setattr(resampling, "Scorer", lambda *given, **how: scored.append(1) or scorer(*given, **how))
    baseline = model(None)
    for count, expected in zip((40, 50), alone, strict=True):
        pd.testing.assert_frame_equal(
            unieval.compare(baseline, model(count)).metrics(), expected, check_exact=True
        )
    assert len(scored) == 3 and not alone[0].equals(alone[1])
