"""`validomics demo`: both halves of the toolkit on the embedded breast cancer cohort."""

from __future__ import annotations

import argparse

import validomics as vo
from validomics.cli.analysis import write_analysis
from validomics.cli.options import add_output_options, add_run_options

_ENDPOINTS = {"er": "ER status", "high_grade": "high grade", "nodes": "node status"}
_CLINICAL = ["age", "size", "nodes", "grade", "er"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--bootstraps", type=int, default=200, metavar="N", help="default: 200")
    add_run_options(parser)
    add_output_options(parser, "demo")


def run(arguments: argparse.Namespace) -> None:
    how = {"seed": arguments.seed, "n_jobs": arguments.jobs, "progress": not arguments.quiet}
    cohort = vo.load_gse1992()
    X, samples = cohort.expression, cohort.samples
    held_back = samples.index.isin(samples.index[2::3])
    print(f"GEO GSE1992: {len(X)} breast tumours. The classifiers validate on every third one.")
    for column, name in _ENDPOINTS.items():
        print(f"\n== {name}", flush=True)
        y = samples[column].rename(name)
        validation = X[held_back], y[held_back]
        result = vo.study(
            X[~held_back], y[~held_back], validation, bootstraps=arguments.bootstraps, **how
        )
        write_analysis(result, arguments.output / column)

    print("\n== relapse-free survival", flush=True)
    outlook = vo.prognosis(
        samples["time"], samples["event"], X, samples[_CLINICAL], repeats=2, **how
    )
    folder = arguments.output / "prognosis"
    outlook.write_report(folder, overwrite=True)
    print(f"{outlook.answer}\nReport: {folder / 'report.html'}")
