"""Gene sets and identifiers from Bioconductor's installed annotation packages, and limma's tests.

R finds a package; its SQLite file, whose schema AnnotationDbi publishes, is then read directly.
That takes a fraction of the time that loading AnnotationDbi does.
"""

from __future__ import annotations

import functools
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from validomics.bioc.session import call

_GO_TABLES = {"BP": "go_bp_all", "CC": "go_cc_all", "MF": "go_mf_all"}
ONTOLOGIES = tuple(_GO_TABLES)


@functools.cache
def _locate(package: str) -> dict[str, Any]:
    return call("annotation.R", "locate", package=package)


def _query(package: str, sql: str, parameters: Sequence[str] = ()) -> list[Any]:
    address = Path(_locate(package)["database"][0]).as_uri() + "?mode=ro&immutable=1"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            return database.execute(sql, parameters).fetchall()
    except sqlite3.DatabaseError as error:
        raise ValueError(f"{package} does not hold this annotation ({error})") from None


def organism_package(package: str) -> str:
    """`org.Hs.eg.db` for itself, and for a human chip's package such as `hgu133a.db`."""
    found = _locate(package)["organism"]
    if not len(found):
        raise ValueError(f"{package} is neither an org.*.eg.db package nor a chip package on one")
    return found[0]


@functools.lru_cache(maxsize=2)
def known_genes(package: str) -> frozenset[str]:
    """Every Entrez ID of an organism package."""
    return frozenset(_query(package, "SELECT group_concat(gene_id) FROM genes")[0][0].split(","))


def identifier_table(package: str = "org.Hs.eg.db") -> pd.DataFrame:
    """The identifiers that an installed annotation package links.

    Args:
        package: An organism's package, such as `org.Hs.eg.db`, or a chip's, such as `hgu133a.db`.

    Returns:
        The columns `entrez`, `symbol` and, for an organism that has them, `ensembl`; or for a
        chip `probe`, `entrez` and `symbol`. An identifier with several partners has several rows.
    """
    return _identifier_table(package).copy()


@functools.lru_cache(maxsize=2)
def _identifier_table(package: str) -> pd.DataFrame:
    organism = organism_package(package)
    if package != organism:
        probes = _query(package, "SELECT probe_id, gene_id FROM probes")
        symbols = _identifier_table(organism)[["entrez", "symbol"]].drop_duplicates()
        return pd.DataFrame(probes, columns=["probe", "entrez"]).merge(symbols, "left", "entrez")
    columns = {"entrez": "gene_id", "symbol": "symbol"}
    tables = "genes LEFT JOIN gene_info USING (_id)"
    if _query(package, "SELECT 1 FROM sqlite_master WHERE name = 'ensembl'"):
        columns["ensembl"] = "ensembl_id"
        tables += " LEFT JOIN ensembl USING (_id)"
    rows = _query(package, f"SELECT {', '.join(columns.values())} FROM {tables}")
    return pd.DataFrame(rows, columns=list(columns))


def go_sets(
    package: str, ontologies: Sequence[str] = ONTOLOGIES, only: Sequence[str] = ()
) -> dict[str, NDArray[np.int64]]:
    """The Entrez IDs under each GO term or its offspring."""
    rows, genes = _numbers(package, "_id", "gene_id", "genes")
    gene_in_row = np.zeros(rows.max() + 1, dtype=np.int64)
    gene_in_row[rows] = genes
    where = f"WHERE go_id IN ({', '.join('?' * len(only))})" if only else ""
    links = []
    for ontology in ontologies:
        source = f"{_GO_TABLES[ontology]} {where}"
        terms, rows = _numbers(package, "substr(go_id, 4)", "_id", source, only)
        links.append(terms << 32 | gene_in_row[rows])
    return _grouped(np.concatenate(links), "GO:{:07d}")


def go_terms() -> dict[str, str]:
    """The name of each GO term."""
    return dict(_query("GO.db", "SELECT go_id, term FROM go_term"))


def kegg_sets(package: str) -> dict[str, NDArray[np.int64]]:
    """The Entrez IDs in each KEGG pathway, under the number of its reference map."""
    pathways, genes = _numbers(package, "path_id", "gene_id", "kegg JOIN genes USING (_id)")
    return _grouped(pathways << 32 | genes, "map{:05d}")


def _numbers(
    package: str, first: str, second: str, source: str, parameters: Sequence[str] = ()
) -> list[NDArray[np.int64]]:
    """Two columns of whole numbers. Millions of rows cross far quicker as two strings."""
    sql = f"SELECT group_concat({first}), group_concat({second}) FROM {source}"
    (columns,) = _query(package, sql, parameters)
    return [np.fromstring(column or "", dtype=np.int64, sep=",") for column in columns]


def _grouped(links: NDArray[np.int64], name: str) -> dict[str, NDArray[np.int64]]:
    """Each link has a set's number in its high half and a gene in its low half."""
    links = np.sort(links)
    links = links[np.diff(links, prepend=-1) > 0]
    starts = np.flatnonzero(np.diff(links >> 32, prepend=-1))
    names = map(name.format, (links[starts] >> 32).tolist())
    return dict(zip(names, np.split(links & 0xFFFFFFFF, starts)[1:], strict=True))


def goana(genes: list[str], universe: list[str], package: str) -> pd.DataFrame:
    """`overlap`, `size` and `pvalue` of each GO term, by `limma::goana`."""
    species = organism_package(package).split(".")[1]
    table = call("annotation.R", "run_goana", genes=genes, universe=universe, species=species)
    return table.set_index("set")


def kegga(
    genes: ArrayLike, universe: ArrayLike, members: ArrayLike, sets: ArrayLike
) -> pd.DataFrame:
    """The same by `limma::kegga`, for numbered genes, with `members[i]` in the set `sets[i]`."""
    numbers = {"genes": genes, "universe": universe, "members": members, "sets": sets}
    arguments = {name: np.asarray(values, dtype=np.int32) for name, values in numbers.items()}
    return call("annotation.R", "run_kegga", **arguments).set_index("set")
