"""`validomics enrich`: the pathways that a gene list is rich in."""

from __future__ import annotations

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import Any

from validomics.cli.options import add_layout_options, add_output_options, stated_layout

_REPORTED = (
    "genes",
    "universe",
    "expression",
    "sets",
    "annotation",
    "min_size",
    "max_size",
    "engine",
)


def add_pathway_options(parser: argparse.ArgumentParser, default_sets: str | None = None) -> None:
    parser.add_argument(
        "--sets",
        default=default_sets,
        metavar="SETS",
        help="a GMT or GMX file, or a table of sets; or, from Bioconductor, GO, GO:BP, GO:CC, "
        "GO:MF or KEGG" + (" (default: %(default)s)" if default_sets else ""),
    )
    parser.add_argument(
        "--annotation",
        metavar="TABLE",
        help="maps probe sets or other features to genes: a file, or an installed Bioconductor "
        "package such as hgu133a.db or org.Mm.eg.db",
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("genes", type=Path, help="the gene list")
    measured = parser.add_mutually_exclusive_group(required=True)
    measured.add_argument(
        "--universe", type=Path, metavar="FILE", help="every gene that could have been on the list"
    )
    measured.add_argument(
        "--expression", type=Path, metavar="FILE", help="a matrix whose genes are the universe"
    )
    add_pathway_options(parser, default_sets="GO")
    parser.add_argument(
        "--column", metavar="NAME", help="the genes' column, if the list is a table"
    )
    parser.add_argument("--universe-column", metavar="NAME", help="the same for the universe")
    parser.add_argument(
        "--annotation-columns",
        nargs=2,
        metavar=("FEATURE", "GENE"),
        help="the annotation's two columns, if several could be meant",
    )
    parser.add_argument(
        "--min-size", type=int, default=1, metavar="N", help="skip sets with fewer measured genes"
    )
    parser.add_argument("--max-size", type=int, metavar="N", help="skip sets with more")
    parser.add_argument(
        "--engine", choices=("native", "limma"), default="native", help="default: %(default)s"
    )
    parser.add_argument(
        "--protein-functions", action="store_true", help="add that table (needs Bioconductor)"
    )
    parser.add_argument("--no-report", action="store_true", help="write only the tables")
    add_layout_options(parser)
    add_output_options(parser, "enrich")


def run(arguments: argparse.Namespace) -> None:
    from validomics.files import read_expression
    from validomics.files.writing import write_results
    from validomics.pathways.enrichment import enrichment_table, make_background
    from validomics.pathways.readers import read_annotation, read_gene_list
    from validomics.pathways.report import enrichment_page, summary

    layout = asdict(stated_layout(arguments, arguments.expression))
    genes = read_gene_list(arguments.genes, arguments.column)
    if arguments.universe:
        universe = read_gene_list(arguments.universe, arguments.universe_column)
    else:
        universe = read_expression(arguments.expression, features=genes, **layout).columns.tolist()
    annotation = arguments.annotation
    if arguments.annotation_columns:
        if annotation is None:
            raise ValueError("--annotation-columns needs --annotation")
        annotation = read_annotation(annotation, arguments.annotation_columns)

    limits = arguments.min_size, arguments.max_size
    background = make_background(arguments.sets, universe, annotation, *limits)
    table = enrichment_table(background, background.select(genes), arguments.engine)
    files: dict[str, Any] = {"enrichment.csv": table}
    proteins = None
    if arguments.protein_functions:
        from validomics.pathways.proteins import protein_functions

        proteins = protein_functions(genes, universe, annotation=annotation)
        files["protein_functions.csv"] = proteins
    if not arguments.no_report:
        given = {name: getattr(arguments, name) for name in _REPORTED}
        settings = {name: value for name, value in given.items() if value is not None}
        files["report.html"] = enrichment_page(table, proteins, settings)
    write_results(arguments.output, files, arguments.overwrite)
    print(summary(table), *table.attrs["notes"], sep="\n")
    print(f"Wrote {', '.join(files)} to {arguments.output}")
