"""The report of `recourse fairness` on OULAD's gender, age, disability and deprivation bands."""

import pandas as pd

from benchmarks.support import data_dir
from benchmarks.weekly_runs import chosen_pairs, review_of, run_of
from services.core.fairness import Estimate
from services.groups import fairness
from services.papers.groups.oulad import RUN, read_table

ATTRIBUTES = ["gender", "age_band", "disability", "imd_band"]


def main() -> None:
    pairs = chosen_pairs(__doc__)
    runs = {pair: run_of(pair[0], pair[2]) for pair in pairs}
    reviews = pd.concat(
        fairness.outcomes(run, day, review_of(pair, day))
        for pair, run in runs.items()
        for day in fairness.review_days(run)
    )
    people = read_table(data_dir() / "oulad", "studentInfo", [*RUN, "id_student", *ATTRIBUTES])
    people = people[pd.MultiIndex.from_frame(people[RUN]).isin([(pair[0], pair[2]) for pair in pairs])]
    attributes = people.groupby("id_student")[ATTRIBUTES].last().astype(object)
    fifth = attributes["imd_band"].str.extract(r"(\d+)")[0].astype(float) // 20 * 20
    attributes["imd_band"] = fifth.map(lambda low: f"{low:.0f}-{low + 20:.0f}%", na_action="ignore")

    def cell(figure: object) -> object:
        if isinstance(figure, Estimate):
            return f"{figure.value:.3f} ({figure.low:.3f} to {figure.high:.3f}) n={figure.students}"
        return figure

    print(pd.DataFrame(map(vars, fairness.report(reviews, attributes))).map(cell).to_string(index=False))


if __name__ == "__main__":
    main()
