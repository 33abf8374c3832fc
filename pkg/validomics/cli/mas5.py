"""`validomics mas5`: from CEL files to a quality-checked log2 matrix."""

from __future__ import annotations

import argparse
import warnings
from dataclasses import asdict

from validomics.arrays.engines import ENGINES
from validomics.arrays.mas5 import SkippedFileWarning, mas5
from validomics.arrays.quality import LABELS, Controls, Gates
from validomics.cli.options import add_output_options, add_run_options

_GATE_OPTIONS = {
    "percent_present": "--min-present",
    "scale_factor": "--max-scale-factor",
    "actin_3_5": "--max-actin",
    "gapdh_3_5": "--max-gapdh",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("cel_files", nargs="+", metavar="CEL", help="CEL files, or folders of them")
    parser.add_argument(
        "--cdf", help="a CDF file or an R package (default: the chip's Bioconductor package)"
    )
    parser.add_argument("--chip", help="the chip to process (default: the CDF's, or the commonest)")
    parser.add_argument("--engine", choices=ENGINES, default="native", help="(default: native)")
    parser.add_argument(
        "--target", type=float, default=500, help="each array's trimmed mean signal (default: 500)"
    )
    parser.add_argument(
        "--alpha",
        type=float,
        nargs=2,
        metavar="P",
        help="p-values below which a call is present, and marginal (default: the chip's)",
    )
    add_output_options(parser, "mas5")
    add_run_options(parser, seeded=False)

    gates = parser.add_argument_group("quality gates", "each takes a number, or `off`")
    for name, default in asdict(Gates()).items():
        gates.add_argument(
            _GATE_OPTIONS[name],
            dest=name,
            type=limit,
            default=default,
            metavar="X",
            help=f"{LABELS[name]} (default: {default:g})",
        )
    gates.add_argument(
        "--keep-failed", action="store_true", help="put arrays that fail in expression.csv too"
    )
    controls = parser.add_argument_group("control probe sets", "for a chip whose own are unknown")
    for gene in ("actin", "gapdh"):
        controls.add_argument(
            f"--{gene}", nargs="+", metavar="SET", help="3′, middle and 5′ sets, or their stem"
        )
    controls.add_argument("--spike-ins", nargs="+", metavar="SET", help="BioB first")


def limit(text: str) -> float | None:
    return None if text == "off" else float(text)


def run(arguments: argparse.Namespace) -> None:
    with warnings.catch_warnings(action="ignore", category=SkippedFileWarning):  # printed below
        result = mas5(
            arguments.cel_files,
            arguments.cdf,
            arguments.engine,
            target=arguments.target,
            gates={name: getattr(arguments, name) for name in _GATE_OPTIONS},
            controls=Controls(arguments.actin, arguments.gapdh, arguments.spike_ins),
            alpha=arguments.alpha,
            chip=arguments.chip,
            n_jobs=arguments.jobs,
            progress=not arguments.quiet,
        )
    result.write_report(arguments.output, arguments.overwrite, keep_failed=arguments.keep_failed)
    kept = result.qc["passed"] | arguments.keep_failed
    print(result, end="\n\n")
    for name, count in (("expression.csv", kept.sum()), ("expression_failed.csv", (~kept).sum())):
        if count:
            print(
                f"log2 signals of {count:,} array{'s' * int(count > 1)}: {arguments.output / name}"
            )
    print(f"Report: {arguments.output / 'report.html'}")
