import gzip

import pandas as pd
import pytest

from validomics.pathways.enrichment import enrich
from validomics.pathways.readers import read_annotation, read_gene_list
from validomics.pathways.sources import prepare_gene_sets, read_gene_sets

GENES = ["C1orf43", "TP53", "HLA-A"]
SETS = {"first set": ["TP53", "MDM2", "ATM"], "second": ["ESR1", "TP53"]}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="file.txt"):
        (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        "C1orf43\nTP53\nHLA-A",
        "\ufeffC1orf43 \r\n\r\nTP53\r\nNA\r\nHLA-A\r\n",
        "C1orf43, TP53, HLA-A\n",
        "C1orf43 TP53 HLA-A\n",
        "Gene Symbol\nC1orf43\nTP53\nHLA-A\n",
        "# made today\nMy best list\n\nsignature\nC1orf43\nTP53\nHLA-A\n",
        '"","x"\n"1","C1orf43"\n"2","TP53"\n"3","HLA-A"\n',
        ",0\n0,C1orf43\n1,TP53\n2,HLA-A\n",
        "Table S1;\nlogFC;gene\n1,5;C1orf43\n2,5;TP53\n0,1;HLA-A\n",
    ],
)
def test_gene_lists_as_people_save_them(saved, text):
    assert read_gene_list(saved(text)) == GENES


@pytest.mark.parametrize("genes", [["Kit", "Esr1", "Myc"], ["gene1", "gene2"], ["1", "2"], ["SET"]])
def test_a_first_gene_is_not_taken_for_a_header(saved, genes):
    assert read_gene_list(saved("\n".join(genes))) == genes


def test_a_spreadsheet_with_two_kinds_of_identifier_needs_a_column(tmp_path):
    path = tmp_path / "list.xlsx"
    pd.DataFrame({"Symbol": GENES, "Entrez": [25912, 7157, 3105]}).to_excel(path, index=False)
    with pytest.raises(ValueError, match=r"several columns \('Symbol', 'Entrez'\)"):
        read_gene_list(path)
    assert read_gene_list(path, "entrez") == ["25912", "7157", "3105"]


@pytest.mark.parametrize(
    "seconds",
    [
        ("na\t", "na\t"),
        ("\t", "\t"),
        ("NA\t", "NA\t"),
        ("", ""),
        ("https://example.org/1\t", ""),
        ("response to damage\t", "a receptor\t"),
        ("desc\t", "desc\t"),
        ("GO:0000001\t", "GO:0000002\t"),
        ("3\t", "2\t"),
        ("first set\t", "second\t"),
    ],
)
def test_gmt_descriptions_are_not_genes_and_genes_are_not_descriptions(saved, seconds):
    lines = [
        f"{name}\t{second}" + "\t".join(genes) + "\t\r\n"
        for (name, genes), second in zip(SETS.items(), seconds, strict=True)
    ]
    assert dict(read_gene_sets(saved("".join(lines), "sets.gmt"))) == SETS


def test_a_compressed_gmt(tmp_path):
    (tmp_path / "sets.gmt.gz").write_bytes(gzip.compress(b"S\tna\tA\tB\tA\n"))
    assert dict(read_gene_sets(tmp_path / "sets.gmt.gz")) == {"S": ["A", "B"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [("S na A B\n", "with tabs"), ("S\tna\tA\nS\tna\tB\n", "two different gene sets named 'S'")],
)
def test_a_bad_gmt(saved, text, message):
    with pytest.raises(ValueError, match=message):
        read_gene_sets(saved(text, "sets.gmt"))


@pytest.mark.parametrize(
    ("header", "line"),
    [("", "{0},{1}"), ("term,gene,source", "{0},{1},mine"), ("GeneID\tGene set", "{1}\t{0}")],
)
def test_set_tables_lose_no_row(saved, header, line):
    lines = [line.format(name, gene) for name, genes in SETS.items() for gene in genes]
    assert dict(read_gene_sets(saved("\n".join([header, *lines])))) == SETS


def test_a_set_whose_name_mentions_genes_is_no_header(saved):
    sets = read_gene_sets(saved("Gene expression,TP53\nGene expression,MYC\n"))
    assert dict(sets) == {"Gene expression": ["TP53", "MYC"]}


def test_entrez_ids_that_were_written_as_floats(saved):
    assert read_gene_list(saved("entrez\n7157.0\n1e+05\n")) == ["7157", "100000"]
    path = saved("probe,entrez\n1_at,7157.0\n2_at,\n")
    for columns in ((), ("probe", "entrez")):
        assert read_annotation(path, columns)["entrez"][0] == "7157"


@pytest.mark.parametrize("mark", [",", ".", "'", " "])
def test_entrez_ids_with_thousands_separators(saved, mark):
    path = saved('entrez;t\n"7,157";2\n672;1\n"100,287,102";3\n'.replace(",", mark))
    assert read_gene_list(path) == read_gene_list(path, "entrez") == ["7157", "672", "100287102"]


def test_two_short_ids_in_a_cell_are_not_one_long_one(saved):
    table = read_annotation(saved("probe\tentrez\n1_at\t7157\n2_at\t100,287\n"))
    assert table["entrez"].tolist() == ["7157", "100,287"]


@pytest.mark.parametrize("last", [["Total", 3], [None, None]])
def test_a_total_or_a_remark_costs_a_list_no_gene(tmp_path, last):
    rows = [["Gene", None], [GENES[0], None], [GENES[1], None], [GENES[2], "check"], last]
    pd.DataFrame(rows).to_excel(tmp_path / "list.xlsx", header=False, index=False)
    assert read_gene_list(tmp_path / "list.xlsx") == GENES


def test_an_annotation_with_no_header_loses_no_row(saved):
    table = read_annotation(saved("1_at\tTP53\n2_at\tESR1\n"))
    assert table.to_numpy().tolist() == [["1_at", "TP53"], ["2_at", "ESR1"]]


@pytest.mark.parametrize(("name", "first_gene"), [("reactome", 1), ("wikipathways", 2)])
def test_real_collections_load_with_every_gene(data_dir, name, first_gene):
    path = data_dir / "pathways" / f"{name}.gmt"
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines()]
    expected = {row[0].strip(): {gene.strip() for gene in row[first_gene:]} - {""} for row in rows}
    assert {name: set(genes) for name, genes in read_gene_sets(path).items()} == expected


def test_real_probes_reach_both_collections(data_dir):
    path = data_dir / "affy/hgu133a_probeset_to_gene.tsv.gz"
    table = pd.read_csv(path, sep="\t", dtype=str)
    mitotic = ["BUB1", "CCNA2", "CCNB1", "CCNB2", "CDC20", "CDK1", "MAD2L1", "PLK1"]
    probes = table.loc[table["symbol"].isin(mitotic), "probeset"]
    for name in ("reactome", "wikipathways"):
        sets = data_dir / "pathways" / f"{name}.gmt"
        result = enrich(probes, sets, table["probeset"], annotation=path)
        assert result.attrs["list_size"] == len(mitotic) < len(probes)
        assert set(";".join(result["genes"].head(10)).split(";")) == set(mitotic)
        assert result["fdr"].iloc[0] < 1e-8


UP, DOWN = ["G1", "G2", "G3", "G4"], ["G11", "G12", "G13", "G14"]


@pytest.mark.parametrize("down", [DOWN, DOWN[:2]])
@pytest.mark.parametrize(
    "names", [("MY_UP", "MY_DOWN"), ("pathway genes", "my genes"), ("C1", "C2")]
)
@pytest.mark.parametrize("top", [[], ["na"], ["from our screen"]])
def test_sets_in_columns(saved, names, down, top):
    expected = dict(zip(names, (UP, down), strict=True))
    table = pd.DataFrame({name: pd.Series(top + genes) for name, genes in expected.items()})
    for source in (
        table,
        saved(table.to_csv(index=False), "sets.csv"),
        saved(table.to_csv(), "numbered.csv"),
        saved(table.to_csv(index=False, sep="\t"), "sets.gmx"),
    ):
        assert dict(prepare_gene_sets(source)) == expected
    found = enrich(UP[:3], table, [f"G{i}" for i in range(1, 31)])
    assert found["overlap"].to_dict() == {names[0]: 3, names[1]: 0}


def test_three_sets_of_entrez_ids_in_columns():
    table = pd.DataFrame({"a": [7157, 672], "b": [2099, None], "c": [675, 7157]})
    expected = {"a": ["7157", "672"], "b": ["2099"], "c": ["675", "7157"]}
    assert dict(prepare_gene_sets(table)) == expected


@pytest.mark.parametrize(
    "text", ["S1,G1,G2\nS2,G3,G4\nS3,G5,G6\n", "TP53,MDM2\nMYC,CDK4\nE2F1,RB1\n"]
)
def test_sets_that_could_be_in_rows_or_columns_are_refused(saved, text):
    with pytest.raises(ValueError, match="in columns or in rows"):
        read_gene_sets(saved(text))


def test_geos_platform_annotation(saved):
    path = saved(
        "^Annotation\n!Annotation_platform = GPL0\n#ID = id\n!platform_table_begin\n"
        "ID\tGene symbol\tUniGene symbol\tGO:Function\tGO:Function\n"
        '1_at\tG1\tG1\t"binding\tGO:0000001\n2_at\tG2\tG4\tbinding\tGO:0000001\n'
        "3_at\tG3\t\tother\tGO:0000002\n4_at\tG4\tG3\tother\tGO:0000002\n!platform_table_end\n"
    )
    sets, probes = {"A": UP[:2], "B": UP[2:]}, ["1_at", "2_at", "3_at", "4_at"]
    for annotation in path, read_annotation(path, ["ID", "gene symbol"]):
        table = enrich(probes[:2], sets, probes, annotation=annotation)
        assert table["pvalue"].to_dict() == pytest.approx({"A": 1 / 6, "B": 1})


@pytest.mark.parametrize(
    "ends", [(".1", ".1", ""), ("", ".2", ""), (".1", "", ".3"), ("", "", ".3")]
)
def test_ensembl_versions_are_ignored(ends):
    genes, universe, members = ([f"ENSG{i:011}{end}" for i in range(1, 21)] for end in ends)
    chosen = [*genes[:3], genes[5]]
    by_symbol = {gene: f"G{i}" for i, gene in enumerate(members, 1)}
    for table in (
        enrich(chosen, {"S": members[:5]}, universe),
        enrich(chosen, {"S": [*UP, "G5"]}, universe, annotation=by_symbol),
    ):
        assert table["pvalue"]["S"] == pytest.approx(0.031991744066)
