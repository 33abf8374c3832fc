import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from validomics.bioc import separate, session, wire

SCRIPT = """
echo <- function(x) x
describe <- function(x) deparse1(x)
from_r <- function() {
  list(flag = c(TRUE, NA), count = c(NA, 7L), real = c(NA, 0.5), text = c("NA", NA, ""),
       level = factor(c("b", NA), c("b", "a")), one = 1L, grid = matrix(1:6, 2), none = NULL)
}
fail <- function() stop("no such luck")
warn <- function() { warning("mind the gap"); 1 }
absent <- function() need("stats", "noSuchPackage")
closure <- function() sum
pid <- function() Sys.getpid()
signal_self <- function(number) { tools::pskill(Sys.getpid(), number); repeat NULL }
"""


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    path = tmp_path_factory.mktemp("bridge") / "script.R"
    path.write_text(SCRIPT)
    return path


@pytest.fixture(scope="module")
def r(needs_r, script):
    return lambda name, **arguments: session.call(script, name, **arguments)


@pytest.mark.parametrize(
    ("value", "in_r"),
    [
        (None, "NULL"),
        (True, "TRUE"),
        (3, "3L"),
        (2**40, "1099511627776"),
        (-(2**31), "-2147483648"),
        (np.array([0.5, np.nan]), "c(0.5, NA)"),
        (pd.array([True, None]), "c(TRUE, NA)"),
        (pd.Series([1, None], dtype="Int64"), "c(1L, NA)"),
        (pd.Series(["NA", None]), 'c("NA", NA)'),
        (pd.Index(["a"]), '"a"'),
        ([], "character(0)"),
        (b"\x00\xff", "as.raw(c(0x00, 0xff))"),
        ([1, "a"], 'list(1L, "a")'),
        ({"a": None, "b": 1.5}, "list(a = NULL, b = 1.5)"),
        (np.arange(6).reshape(2, 3), "structure(0:5, dim = 3:2)"),
        (np.arange(6).reshape(3, 2).T, "structure(c(0L, 2L, 4L, 1L, 3L, 5L), dim = 3:2)"),
        (pd.Categorical(["b", None]), 'structure(c(1L, NA), levels = "b", class = "factor")'),
    ],
)
def test_values_arrive_in_r(r, value, in_r):
    assert r("describe", x=value)[0] == in_r


def test_values_arrive_from_r(r):
    got = r("from_r")
    assert got["flag"].tolist() == [True, pd.NA]
    assert got["count"].tolist() == [pd.NA, 7]
    np.testing.assert_array_equal(got["real"], [np.nan, 0.5])
    assert got["text"].tolist() == ["NA", None, ""]
    assert got["level"].codes.tolist() == [0, -1]
    assert got["level"].categories.tolist() == ["b", "a"]
    assert got["one"].shape == (1,)
    assert got["grid"].tolist() == [[1, 2], [3, 4], [5, 6]]
    assert got["none"] is None


def test_table_survives_the_round_trip(r):
    table = pd.DataFrame(
        {
            "a b": pd.array([1, None], dtype="Int32"),
            "β": pd.Categorical(["x", "y"], ["y", "x"], ordered=True),
            "text": ["x" * 20_000, '"); stop("run'],
        }
    )
    pd.testing.assert_frame_equal(r("echo", x=table), table)


@given(st.lists(st.none() | st.text(st.characters(codec="utf-8", exclude_characters="\0"))))
def test_any_text_survives_the_round_trip(r, strings):
    assert r("echo", x=np.array(strings, dtype=object)).tolist() == strings


def test_conditions_become_pythons(r):
    with pytest.raises(session.RError, match="no such luck"):
        r("fail")
    with pytest.warns(UserWarning, match="mind the gap"):
        assert r("warn")[0] == 1
    with pytest.raises(ImportError, match=r'BiocManager::install\("noSuchPackage"\)'):
        r("absent")
    with pytest.raises(session.RError, match="only plain data"):
        r("closure")


@pytest.mark.parametrize("value", ["a\0b", {1, 2}, np.array([1j])])
def test_what_r_cannot_hold_is_refused(value):
    with pytest.raises(ValueError, match="R"):
        wire.encode(value)


def test_other_threads_are_refused(script):
    errors = []

    def attempt():
        with pytest.raises(RuntimeError, match="main thread") as caught:
            session.call(script, "echo", x=1)
        errors.append(caught.value)

    thread = threading.Thread(target=attempt)
    thread.start()
    thread.join()
    assert len(errors) == 1


def test_without_r_the_error_says_how_to_get_it(tmp_path):
    code = "from validomics.bioc.session import call; call('affy.R', 'versions')"
    done = subprocess.run(
        [sys.executable, "-c", code], env={"PATH": str(tmp_path)}, capture_output=True, text=True
    )
    assert "MissingRError" in done.stderr
    assert "apt-get install r-base" in done.stderr


def test_inside_r_calls_go_through_the_registered_caller(rscript, script):
    printed = rscript(
        """
        arguments <- commandArgs(TRUE)
        Sys.setenv(RETICULATE_PYTHON = arguments[1])
        session <- reticulate::import("validomics.bioc.session", convert = FALSE)
        cat(tryCatch(session$call(arguments[2], "from_r"), error = conditionMessage))
        bridge <- new.env(parent = baseenv())
        sys.source(as.character(session$BRIDGE_SCRIPT), bridge)
        session$set_caller(reticulate::r_to_py(bridge$exchange, convert = TRUE))
        values <- session$call(arguments[2], "from_r")
        cat(as.character(session$call(arguments[2], "describe", x = values["count"])))
        cat(" rpy2:", "rpy2" %in% reticulate::py_eval("list(__import__('sys').modules)"))
        """,
        sys.executable,
        script,
    )
    assert "rpy2 cannot start" in printed
    assert "c(NA, 7L)" in printed
    assert printed.endswith("rpy2: FALSE")


def test_starting_r_leaves_child_processes_their_libraries(needs_r):
    code = """
import os, subprocess
from validomics.bioc import session
before = os.environ.get("LD_LIBRARY_PATH", "")
session.embedded_r()
assert subprocess.getoutput("echo $LD_LIBRARY_PATH") == before
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_ctrl_c_inside_r_is_a_keyboard_interrupt_and_r_goes_on(r):
    with pytest.raises(KeyboardInterrupt):
        r("signal_self", number=int(signal.SIGINT))
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert r("echo", x=1) == 1


def test_a_second_r_is_kept_until_it_crashes_or_hangs(needs_r, script):
    first = separate.call(script, "pid", 30)
    assert separate.call(script, "pid", 30) == first != os.getpid()
    os.kill(int(first[0]), signal.SIGKILL)  # no fault of the next call's
    assert separate.call(script, "pid", 30) != first
    with pytest.raises(separate.CrashError, match="crashes R"):
        separate.call(script, "signal_self", 30, number=int(signal.SIGSEGV))
    with pytest.raises(separate.CrashError, match="had not read it after"):
        separate.call(script, "signal_self", 0.5, number=int(signal.SIGCONT))
