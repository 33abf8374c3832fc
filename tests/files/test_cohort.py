import numpy as np
import pandas as pd
import pytest

from validomics.files import read_cohort, read_samples

BODY = "g1\t1.5\t2.5\t3.5\ng2\t4.5\t5.5\t6.5\n"
GEO = (
    '!Series_title\t"A study"\n\n!Sample_title\t"a"\t"b"\t"c"\n'
    '!Sample_geo_accession\t"GSM1"\t"GSM2"\t"GSM3"\n'
    '!Sample_characteristics_ch1\t"age: 50"\t"er: N"\t"age: 61"\n'
    '!Sample_characteristics_ch1\t"er: P"\t"set: test: 2"\t"ER: P"\n'
    '!Sample_characteristics_ch1\t"set: train"\t""\t"set: train"\n'
    f'!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"\n{BODY}!series_matrix_table_end\n'
)
GCT = "#1.2\n2\t3\nName\tDescription\ta\tb\tc\n" + BODY.replace("\t", "\tna\t", 1).replace(
    "g2", "g2\tna"
)


@pytest.fixture
def saved(tmp_path):
    def save(**texts):
        for name, text in texts.items():
            (tmp_path / name).write_text(text)
        return [tmp_path / name for name in texts]

    return save


def test_ragged_geo_fields_land_under_their_keys(saved):
    (path,) = saved(geo=GEO)
    cohort = read_cohort(path, path, outcomes=["er"])
    assert cohort.expression.loc["GSM2"].tolist() == [2.5, 5.5]
    assert cohort.samples["er"].tolist() == ["P", "N", "P"]
    np.testing.assert_array_equal(cohort.samples["age"], [50, np.nan, 61])
    assert read_samples(path)["set"].tolist() == ["train", "test: 2", "train"]
    rest, chosen = cohort.split("Set", "Train")
    assert (list(rest.expression.index), list(chosen.samples.index)) == (["GSM2"], ["GSM1", "GSM3"])


@pytest.mark.parametrize("labels", ["0 1 0", "1 2 1", "AML ALL aml"])
def test_gct_with_cls(saved, labels):
    cohort = read_cohort(*saved(x=GCT, y=f"3 2 1\n# AML ALL\n{labels}\n"), outcomes=["class"])
    assert cohort.samples["class"].to_dict() == {"a": "AML", "b": "ALL", "c": "AML"}
    with pytest.raises(ValueError, match="labels 2 samples"):
        read_cohort(*saved(x=GCT, y="2 2 1\n# ALL AML\n0 1\n"))


def test_a_cls_file_that_tools_read_in_two_ways_is_refused(saved):
    with pytest.raises(ValueError, match="GSEA and GenePattern differ"):
        read_cohort(*saved(x=GCT, y="3 2 1\n#MUT WT\n1 1 0\n"))


def test_a_characteristic_keeps_a_name_that_geo_uses_too(saved):
    text = GEO.replace("!Sample_title", "!Sample_status").replace("set:", "status:")
    assert read_samples(*saved(geo=text))["status"].tolist() == ["train", "test: 2", "train"]


@pytest.mark.parametrize(
    "top",
    [
        "a\tb\tc\ng0\t0\t0\t0\n",
        "Name\ta\tb\tc\ng0\t0\t7\t9\n",
        "Hybridization REF\ta\tb\tc\ngene_id\tcount\tcount\tcount\ng0\t0\t1.5\t2\n",
    ],
)
def test_the_row_under_a_header_does_not_take_its_place(saved, top):
    found = read_cohort(*saved(x=top + BODY.replace("g", "gene "))).expression
    assert found.loc["a"].to_dict() == {"g0": 0, "gene 1": 1.5, "gene 2": 4.5}


def test_cbioportal_genes_without_a_symbol_stay_apart(saved):
    x = "Hugo_Symbol\tEntrez_Gene_Id\ta\nNA\t11\t1.5\nNA\t12\t2.5\n"
    assert read_cohort(*saved(x=x)).expression.loc["a"].to_dict() == {"11": 1.5, "12": 2.5}


def test_gct_with_its_own_annotations(saved):
    (path,) = saved(x="#1.3\n2\t3\t0\t1\nid\ta\tb\tc\ner\t1\t0\t1\n" + BODY)
    cohort = read_cohort(path, outcomes=["er"])
    assert cohort.samples["er"].to_dict() == {"a": 1, "b": 0, "c": 1}
    assert cohort.expression["g1"].tolist() == [1.5, 2.5, 3.5]


def test_cbioportal_patients_reach_their_samples(saved):
    x, patients, _ = saved(
        x="Hugo_Symbol\tP1-01\tP2-01\tP3-01\n" + BODY,
        data_clinical_patient="#a\tb\nPATIENT_ID\tOS_MONTHS\nP3\t3\nP2\t2\nP1\t1\n",
        data_clinical_sample="#a\tb\nPATIENT_ID\tSAMPLE_ID\nP1\tP1-01\nP2\tP2-01\nP3\tP3-01\n",
    )
    months = read_cohort(x, patients).samples["OS_MONTHS"]
    assert months.to_dict() == {"P1-01": 1, "P2-01": 2, "P3-01": 3}


def test_what_is_matched_and_left_out_is_told(saved):
    x = "g,X157,MB.1,c,extra,void\ng1,1.5,2.5,3.5,4.5,NA\n"
    y = "id,ER\nMB-1,0\nc,\nlost,1\n157,1\nvoid,1\n"
    cohort = read_cohort(*saved(x=x, y=y), outcomes=["er"])
    assert cohort.expression["g1"].to_dict() == {"157": 1.5, "MB-1": 2.5}
    assert cohort.samples["er"].to_dict() == {"157": 1, "MB-1": 0}
    notes = " ".join(cohort.notes)
    for told in ("'X157' to '157'", "in x: 1 ('extra')", "in y: 1 ('lost')", "no 'er': 1 ('c')"):
        assert told in notes
    assert "no expression values: 1 ('void')" in notes


def test_the_id_column_is_the_one_that_matches(saved):
    paths = saved(x="g\ta\tb\tc\n" + BODY, y="id,array,y\n1,c,0\n2,b,1\n3,a,1\n")
    assert read_cohort(*paths).samples["y"].to_dict() == {"a": 1, "b": 1, "c": 0}
    with pytest.raises(ValueError, match="match no sample"):
        read_cohort(*paths, id_column="ID")


def test_the_outcome_never_becomes_a_feature(saved):
    x, y = saved(x="id,g1,pCR\na,1.5,1\nb,2.5,0\nc,0.5,1\n", y="id,pcr\na,yes\nb,no\nc,yes\n")
    assert list(read_cohort(x, y, outcomes=["pcr"]).expression) == ["g1"]
    with pytest.raises(ValueError, match="both the matrix and the sample table"):
        read_cohort(x, x, outcomes=["pcr"])


def test_second_cohort(saved):
    one, two = (
        pd.DataFrame(values, columns=["a", "b"]).add_prefix("g", axis=0)
        for values in np.random.default_rng(0).normal(size=(2, 30, 2))
    )
    first = read_cohort(*saved(x=one.to_csv(), y="id,er\na,Pos\nb,Neg\n"))
    x, y = saved(x2=two.T.to_csv(), y2="id,er\na,NEG\nb,pos\n")
    assert read_cohort(x, y, training=first).samples["er"].tolist() == ["Neg", "Pos"]


def test_metabric(data_dir):
    cohort = read_cohort(
        data_dir / "metabric/expression.csv.gz", data_dir / "metabric/clinical.csv"
    )
    assert cohort.expression.shape == (1904, 489)
    assert "only in clinical.csv: 77 " in cohort.notes[0]
