"""How often findings are false on pure noise, and how often a planted cause comes first.

Run it with `python -m benchmarks.causes`. The worlds are those of the tests.
"""

from collections import Counter
from itertools import product

import click
import numpy as np
from scipy.stats import hypergeom

from tests.causes.worlds import LAYOUTS, claims, planted, world
from unieval.analysis.causes.diagnosis import METADATA_RISK
from unieval.evaluation import Evaluation

TASKS = ("detection", "classification")


@click.command()
@click.option("--images", "sizes", multiple=True, type=int, default=(400, 4000, 20_000), show_default=True)
@click.option("--noise", default=40, show_default=True, help="Worlds of each kind of noise.")
@click.option("--planted", "trials", default=200, show_default=True, help="Worlds with a planted cause.")
@click.option("--first-seed", default=0, show_default=True)
def main(sizes: tuple[int, ...], noise: int, trials: int, first_seed: int) -> None:
    for task, layout, images in product(TASKS, LAYOUTS, sizes if noise else ()):
        seeds = range(first_seed, first_seed + noise)
        said = [claims(world(seed, task=task, layout=layout, images=images)) for seed in seeds]
        kinds = dict(Counter(kind for each in said for kind in each))
        click.echo(f"noise, {task}, {layout}, {images:,} images: {sum(map(bool, said))} of {noise} {kinds}")
    for task, proxy in product(TASKS if trials else (), (False, True)):
        counts: Counter[str] = Counter()
        for seed in range(first_seed, first_seed + trials):
            counts.update(_results(planted(seed, task, proxy=proxy)))
        click.echo(f"planted, {task}, {'with' if proxy else 'no'} proxy, of {trials}: {dict(counts)}")


def _results(evaluation: Evaluation) -> dict[str, int]:
    first = evaluation.findings()[:1]
    return {
        "first": sum(each.conditions[0].variable == "glare" for each in first),
        "named in the first": sum("glare" in each.sentence + each.evidence for each in first),
        "an oracle puts it first": int(_oracle_finds_it(evaluation)),
        "the proxy is a cause": sum("wet" in each for each in evaluation.causes()["attributes"]),
    }


def _oracle_finds_it(evaluation: Evaluation) -> bool:
    """The most that the data allows: an exact test at the same risk, then the likelier of cause and proxy,
    knowing both true rates.
    """
    objects = evaluation.pairs.query("leading")
    failed, columns = objects["outcome"] != "correct", evaluation.dataset.images.metadata.columns
    glare = objects["glare"].astype(bool)
    chance, seen = hypergeom(len(failed), failed.sum(), glare.sum()), failed[glare].sum()
    is_significant = (chance.sf(seen) + chance.pmf(seen) / 2) * 2 * len(columns) <= METADATA_RISK
    evidence = np.where(failed, np.log(0.4 / 0.2), np.log(0.6 / 0.8))
    proxy = objects["wet"].astype(bool) if "wet" in columns else np.zeros(len(failed), bool)
    return bool(is_significant and evidence[glare].sum() > evidence[proxy].sum())


if __name__ == "__main__":
    main()
