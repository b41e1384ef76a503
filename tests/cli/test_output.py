"""No command replaces a file unasked."""

import stat
from pathlib import Path

import pandas as pd
import pytest

from cli.output import Output


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-o", "old.csv"], "exists already"),
        (["-o", "cohort.csv", "--overwrite"], "is the file being read"),
        (["-o", "link.csv", "--overwrite"], "is the file being read"),
        (["-o", ".", "--overwrite"], "is not a file"),
        (["-o", "scores.xlsx"], "end its name in .csv"),
        (["-o", "nowhere/scores.csv"], "cannot be written"),
    ],
)
def test_a_bad_output_is_refused_before_any_work(casewise, options, cause):
    Path("cohort.csv").write_text("mine")
    Path("old.csv").write_text("mine")
    Path("link.csv").symlink_to("cohort.csv")

    assert cause in casewise("score", "cohort.csv", "--rule-set", "rs_1", *options, "--url", "none", status=1).err
    assert [file.read_text() for file in Path().iterdir()] == ["mine"] * 3


def test_a_default_name_that_is_taken_gets_a_number(casewise):
    casewise("synthetic", "--subjects", "5")

    assert "synthetic-cohort-2.csv" in casewise("synthetic", "--subjects", "7").out
    assert {file.name: len(pd.read_csv(file)) for file in Path().iterdir()} == {
        "synthetic-cohort.csv": 5,
        "synthetic-cohort-2.csv": 7,
    }


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    output = Output(tmp_path / "scores.csv", "scores.csv", overwrite=False)
    (tmp_path / "scores.csv").write_text("mine")

    assert output.write([b"new"]).read_text() == "new"
    assert (tmp_path / "scores.csv").read_text() == "mine"


def test_a_file_is_replaced_whole_or_not_at_all_and_stays_private(tmp_path):
    def cut_short():
        yield b"half"
        raise ConnectionError

    file = tmp_path / "scores.csv"
    file.touch(0o600)
    output = Output(file, "scores.csv", overwrite=True)

    output.write([b"new"])
    with pytest.raises(ConnectionError):
        output.write(cut_short())

    assert [each.read_text() for each in tmp_path.iterdir()] == ["new"]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
