"""The rows of a matrix that are no genes, and the columns that are no samples, by their names."""

from __future__ import annotations

import re

_HTSEQ = ("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique")
_STAR = ("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")
_FEATURECOUNTS = "Unmapped Read_Type Singleton MappingQuality Chimera FragmentLength Duplicate"
_FEATURECOUNTS += " MultiMapping Secondary NonSplit NoFeatures Overlapping_Length Ambiguity"
# Older HTSeq wrote no underscores, and R puts an X before them.
READ_COUNTERS = frozenset(
    [prefix + name for name in _HTSEQ for prefix in ("", "__", "X__")]
    + [*_STAR, *(f"Unassigned_{name}" for name in _FEATURECOUNTS.split())]
)

_PART = r"(?:gene|transcript|tx|exon|exonic|cds|probe|feature|loc|chr|chrom|seq)?"
_LABELS = re.compile(
    r"(?:entrez|ncbi|ensembl|hgnc|hugo|refseq|unigene|locus|locuslink|tax|transcript|gene|probe)"
    r"(?:gene|set)?(?:id|symbol|name|title|type|biotype)?|sampleid|patientid|symbol|description"
    rf"|chr|chrom|chromosome(?:name)?|seqnames?|cytoband|band|strand|{_PART}(?:start|end|stop)"
    r"(?:pos|position|bp)?|position"
)
_MEASURES = re.compile(
    rf"(?:{_PART}|eff|effective)(?:length|len|width)(?:bp|kb)?|(?:percent(?:age)?)?(?:gene)?gc"
    r"(?:content|percent)?|(?:row|base)?(?:mean|median|sum|total|average|variance|sd|stdev)s?"
    r"|aveexpr|logcpm|(?:log2?)?(?:fc|foldchange)|lfcse|stat|(?:adj)?[pq]val(?:ue)?|padj|fdr"
    r"|.*detectionpval(?:ue)?\d*|num(?:mark|markers|probes)|seg(?:ment)?mean"
    r"|tpm|[fr]pkm|numreads|(?:est|expected|raw|read)counts?"
    r"|(?:tpm|fpkm|fpkmuq)?unstranded|stranded(?:first|second)"
)
_SEGMENTS = re.compile(r"num(?:mark|markers|probes)|seg(?:ment)?mean")
_ENDS_IN_ID = re.compile(r"[\s_.]id$", re.IGNORECASE)
_PUNCTUATION = re.compile(r"[\W_]+")


def _key(name: str) -> str:
    return _PUNCTUATION.sub("", name).casefold()


def labels_rows(name: str) -> bool:
    """Whether a column identifies or locates each row, though it may hold numbers."""
    return not name[-1:].isdigit() and bool(
        _LABELS.fullmatch(_key(name)) or _ENDS_IN_ID.search(name)
    )


def measures_of_genes(names: list[str]) -> list[str]:
    """The columns that hold a property or a statistic of each gene, such as its length."""
    # A sample may be called B, but not in limma's or edgeR's table of results.
    tests = {"t", "B", "F", "LR"} if "AveExpr" in names or "logCPM" in names else ()
    return [name for name in names if name in tests or _MEASURES.fullmatch(_key(name))]


def lists_segments(header: list[str]) -> bool:
    """Whether this is the header of a copy-number segmentation, with a row for each segment."""
    return len(header) < 20 and any(_SEGMENTS.fullmatch(_key(name)) for name in header)
