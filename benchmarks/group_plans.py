"""`search` against the paper's group method, on the paper's table, model and clusters."""

import tempfile
from pathlib import Path

from benchmarks.support import data_dir
from services.core.progress import silently
from services.papers.groups.pipeline import Study


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        study = Study(data_dir() / "oulad", Path(folder), silently)
        results = study.group_methods()
    print(study.choice["chosen"], results.round(4).to_string(index=False), sep="\n")
    means = results[results["cluster"] == "mean"].set_index("method")
    print(f"Cost: {means['cost']['search'] / means['cost']['paper']:.2f} of the paper method's")
    print(f"Time: {means['seconds']['paper'] / means['seconds']['search']:.0f} times less")


if __name__ == "__main__":
    main()
