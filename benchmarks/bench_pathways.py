"""Enrichment beside gseapy and limma."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import gseapy
import numpy as np

from benchmarks.timing import Row, best_time
from validomics.bioc.annotation import known_genes
from validomics.pathways.enrichment import enrich
from validomics.pathways.sources import prepare_gene_sets

READ = """genes <- readLines("genes.txt"); universe <- readLines("universe.txt");"""
READ_GMT = """lines <- strsplit(readLines("sets.gmt"), "\\t"); ids <- sapply(lines, `[`, 1);
    links <- data.frame(unlist(lapply(lines, `[`, -(1:2))), rep(ids, lengths(lines) - 2));"""
KEGGA = "limma::kegga(genes, universe, gene.pathway = links, pathway.names = cbind(ids, ids))"
TIME_KEGGA = f"cat(min(replicate(3, {{ t <- Sys.time(); {KEGGA}; Sys.time() - t }})))"
PROTEINS = """suppressMessages(library(org.Hs.eg.db));
    terms <- paste0("GO:00", c("03700", "38023", "48018", "16301", "08233", "16791", "03824"));
    sets <- lapply(mget(terms, org.Hs.egGO2ALLEGS), intersect, universe);
    hits <- sapply(sets, function(set) sum(genes %in% set));
    phyper(hits - 1, lengths(sets), length(universe) - lengths(sets), length(genes), FALSE)"""


def collection(count, genes=20_000):
    """Sets of 10 to 200 genes. As when they are read from a file, they share no strings."""
    rng = np.random.default_rng(1)
    universe = np.array([f"GENE{i}" for i in range(genes)])
    sizes = rng.integers(10, 200, count)
    sets = {
        f"set {i}": rng.choice(universe, n, replace=False).tolist() for i, n in enumerate(sizes)
    }
    return universe.tolist(), sets


def by_gseapy(genes, sets, universe):
    return gseapy.enrich(genes, sets, background=universe, outdir=None, no_plot=True).results


def run(folder, *command):
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def write_lists(folder, genes, universe):
    (folder / "genes.txt").write_text("\n".join(genes) + "\n")
    (folder / "universe.txt").write_text("\n".join(universe) + "\n")


def command_row(folder, feature, size, options, peer, code):
    words = "-m validomics enrich genes.txt --universe universe.txt --overwrite --no-report"
    ours = best_time(partial(run, folder, sys.executable, *words.split(), *options))
    theirs = best_time(partial(run, folder, "Rscript", "-e", READ + code))
    return Row(feature, "command line", size, ours, f"{peer}, no report", theirs, None)


def collection_rows(folder, listed, count, targets):
    universe, sets = collection(count)
    genes, size = universe[:listed], f"{listed} genes, {count:,} sets"
    write_lists(folder, genes, universe)
    lines = ("\t".join([name, "na", *members]) + "\n" for name, members in sets.items())
    (folder / "sets.gmt").write_text("".join(lines))
    peers = {
        "gseapy": best_time(partial(by_gseapy, genes, sets, universe)),
        "limma::kegga": float(run(folder, "Rscript", "-e", READ + READ_GMT + TIME_KEGGA)),
    }
    fastest = min(peers, key=peers.get)
    forms = {"mapping": sets, "prepared": prepare_gene_sets(sets)}
    for (form, source), target in zip(forms.items(), targets, strict=True):
        ours = best_time(partial(enrich, genes, source, universe))
        yield Row(f"enrichment, {form}", "Python", size, ours, fastest, peers[fastest], target)
    path = str(folder / "sets.gmt")
    ours, theirs = (best_time(partial(f, genes, path, universe)) for f in (enrich, by_gseapy))
    yield Row("enrichment, GMT file", "Python", size, ours, "gseapy", theirs)
    code = f"{READ_GMT} write.csv({KEGGA}, 'limma.csv')"
    yield command_row(folder, "enrichment, GMT file", size, ["--sets", path], "limma::kegga", code)


def rows():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from collection_rows(folder, 300, 5000, (5, 50))
        yield from collection_rows(folder, 20, 50, (2, 2))

        universe = sorted(known_genes("org.Hs.eg.db"), key=int)[:13_000]
        write_lists(folder, universe[::43], universe)
        size = f"{len(universe[::43])} of {len(universe):,} genes"
        code = "write.csv(limma::goana(genes, universe), 'limma.csv')"
        yield command_row(folder, "enrichment, all of GO", size, [], "limma::goana", code)
        options = ["--sets", "KEGG", "--protein-functions"]
        feature = "KEGG and protein functions"
        yield command_row(folder, feature, size, options, "AnnotationDbi, functions only", PROTEINS)
