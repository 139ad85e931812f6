"""`python -m benchmarks [GROUP ...]` prints its tables as Markdown."""

import platform
import re
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import click
import psutil

from benchmarks.measure import Bench, empty_cache

GROUPS = (
    "peers",
    "shapes",
    "protocols",
    "geometries",
    "features",
    "history",
    "loop",
    "repeats",
    "browser",
    "load",
    "label_issues",
)
_PACKAGES = (
    "numpy",
    "hotcoco",
    "pycocotools",
    "faster-coco-eval",
    "tidecv",
    "divexplorer",
    "scikit-learn",
    "cleanlab",
)


def _machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    packages = ", ".join(f"{name} {version(name)}" for name in _PACKAGES)
    return (
        f"{model[1] if model else platform.machine()}, {psutil.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB. Python {platform.python_version()}, {packages}."
    )


@click.command()
@click.argument("groups", nargs=-1, type=click.Choice(GROUPS))
@click.option(
    "--only", multiple=True, help="Only rows (in features: data sets) with these words. Repeatable."
)
@click.option(
    "--scale", default=1.0, type=click.FloatRange(0.01), help="The workloads' size. Floors are for 1."
)
@click.option(
    "--runs", default=5, type=click.IntRange(1), help="Runs to take the median of. Slow jobs get one."
)
@click.option("--huge", is_flag=True, help="Also try 10M boxes in the browser.")
def main(groups: tuple[str, ...], only: tuple[str, ...], scale: float, runs: int, huge: bool) -> None:
    """Run some groups of benchmarks, or all. Exits 1 if answers differ or a page fails. Needs Linux.

    UNIEVAL_TEST_DATA names the folder of real data, which adds to `features` and is needed by `label_issues`.
    """
    bench = Bench(scale, runs, only, huge)
    print(_machine() + f" **Workloads at scale {scale:g}.**" * (scale != 1))
    print("Times are medians, without imports. Memory is the peak's rise over the start of the job.")
    for group in groups or GROUPS:
        with empty_cache():
            import_module(f"benchmarks.{group}").run(bench)
    if bench.faults:
        sys.exit("\n".join(bench.faults))


if __name__ == "__main__":
    main()
