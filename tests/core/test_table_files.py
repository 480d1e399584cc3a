import datetime
import gzip
import io
import os
import tempfile
import tracemalloc
from pathlib import Path
from typing import get_args

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from core.data.cells import CellReader
from core.data.files import read_table
from core.data.files.hints import CodePage, Hints
from core.data.table import NumberColumn, Table
from core.errors import CliquefitError
from core.limits import Limits

CLEAN = "région,smoker,height\nnord,yes,1.75\nnord,no,1.5\nsud,,2\nsud,yes,\n"
CELLS = {
    "région": ["nord", "nord", "sud", "sud"],
    "smoker": ["yes", "no", "", "yes"],
    "height": ["1.75", "1.5", "2", ""],
}


def read(content, limits=None, **hints):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "table")).write_bytes(content.encode() if isinstance(content, str) else content)
        return Table.from_bytes(read_table(path, limits or Limits(), Hints(**hints)).to_bytes())


def cells(content, **hints):
    columns = [column.labelled() for column in read(content, **hints).columns]
    return {column.name: [column.labels[code].strip() for code in column.codes] for column in columns}


def refused(content, limits=None):
    with pytest.raises(CliquefitError) as caught:
        read(content, limits)
    return caught.value


def as_parquet(columns, **options):
    parquet.write_table(pa.table(columns), file := io.BytesIO(), **options)
    return file.getvalue()


SAVED = {
    "clean": CLEAN,
    "no last line end": CLEAN.rstrip(),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode("utf-8-sig"),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ",").encode("utf-16"),
    "code page": CLEAN.replace("\n", "\r").encode("cp1252"),
    "bars": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ", ").replace("yes", '"yes"'),
    "aligned": ' région  smoker height\n nord    yes  1.75 \n nord no 1.5\n sud "" 2\n sud yes ""\n',
    "title": f"Survey 2026\n{CLEAN}",
    "title with a comma": f"Survey, 2026\n\n{CLEAN}",
    "padded title": f"Survey,,\nYear,2026,\n,,\n{CLEAN}",
    "title as wide as the table": f"Survey,wave two,final\n\n{CLEAN}",
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "group names": f"Place,Person,\n{CLEAN}",
    "blank rows": "\n\n" + CLEAN.replace("sud,,", "\n  \nsud,,") + ",,\n,\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in the header": CLEAN.replace("\n", ",\n", 1),
    "trailing separator in the rows": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "gzip": gzip.compress(CLEAN.encode()),
    "parquet": as_parquet(CELLS | {"smoker": ["yes", "no", None, "yes"], "height": [1.75, 1.5, 2, np.nan]}),
    "gzipped parquet": gzip.compress(as_parquet(CELLS, row_group_size=1)),
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(form):
    assert cells(SAVED[form]) == CELLS


@pytest.mark.parametrize(
    "content, expected",
    [
        (",a\n0,x\n1,y\n", {"column 1": ["0", "1"], "a": ["x", "y"]}),
        ('"a" "b"\n"1" "x y" 3\n"2" "z" 4\n', {"column 1": ["1", "2"], "a": ["x y", "z"], "b": ["3", "4"]}),
        ('a,b\n"x,\ny","1,2"\n"say ""z""",3\n', {"a": ["x,\ny", 'say "z"'], "b": ["1,2", "3"]}),
        ("a,b\nx,y\n,\nz,w\n", {"a": ["x", "", "z"], "b": ["y", "", "w"]}),
        ("a\n02\nNone\nNA\n2026-01-02\nTRUE\n", {"a": ["02", "None", "NA", "2026-01-02", "TRUE"]}),
        ("eye colour\nblue\ndark brown\nblue\n", {"eye colour": ["blue", "dark brown", "blue"]}),
        ("eyes\ndark brown\ndark blue\ndark brown\n", {"eyes": ["dark brown", "dark blue", "dark brown"]}),
        ("Survey 2026\n\nsmoker\nyes\nno\nyes\n", {"smoker": ["yes", "no", "yes"]}),
        ("smoker\n\nyes\nno\nyes\n", {"smoker": ["yes", "no", "yes"]}),
        ("height\n1,5\n2\n1,75\n", {"height": ["1.5", "2", "1.75"]}),
        ("1,2\n1,2\n2,1\n", {"1": ["1", "2"], "2": ["2", "1"]}),
        ("a;b\n1.234,5;1,2,3\nk.A.;1,2\n", {"a": ["1234.5", "k.A."], "b": ["1,2,3", "1,2"]}),
        ("a\tb\n1,200\tx\n15\tx\n", {"a": ["1,200", "15"], "b": ["x", "x"]}),
        ("a,b\nNA,?\n1,2\n3,4\n", {"a": ["NA", "1", "3"], "b": ["?", "2", "4"]}),
        ("a,b\n-,-\n1,2\n3,4\n-,-\n", {"a": ["-", "1", "3", "-"], "b": ["-", "2", "4", "-"]}),
        ("a,b\nrare,\n" + "x,y\n" * 9, {"a": ["rare", *"x" * 9], "b": ["", *"y" * 9]}),
        ("a,b\n(0;5],x\n(5;9],y\n(9;12],z\n", {"a": ["(0;5]", "(5;9]", "(9;12]"], "b": ["x", "y", "z"]}),
        ("a;b\n1,5;2.25\n2;3.125\n", {"a": ["1.5", "2"], "b": ["2.25", "3.125"]}),
    ],
)
def test_layouts_and_labels(content, expected):
    assert cells(content) == expected


def test_hints_settle_doubts():
    assert cells('a,b\n"1,5",1.200\n', decimal="comma") == {"a": ["1.5"], "b": ["1200"]}
    assert cells("a;b\n1,5;x\n", decimal="point") == {"a": ["1,5"], "b": ["x"]}
    assert cells("eye colour\ndark brown\n", separator="comma") == {"eye colour": ["dark brown"]}
    assert cells("Counts\n2025,2026\n3,4\n", header_line=2) == {"2025": ["3"], "2026": ["4"]}
    assert cells("a,,c\n1,2,3\n", header_line=1) == {"a": ["1"], "column 2": ["2"], "c": ["3"]}
    assert cells(CLEAN.replace("\n", "\n,-,m\n", 1), data_line=3) == CELLS
    assert cells("n\nnone\n1\n2\n", data_line=2) == {"n": ["none", "1", "2"]}
    with pytest.raises(CliquefitError, match="must come after"):
        read(f"Survey\n{CLEAN}", data_line=2)
    assert cells("city\nŁódź\n".encode("cp1250"), encoding="cp1250") == {"city": ["Łódź"]}


@pytest.mark.parametrize(
    "content, cause",
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\n,\n", "no rows"),
        ("a,b,a\n1,2,3\n", "'a' 2 times"),
        ("a,b\n1,2\n\n1,2,3\n1,2\n", "Line 4 has 3 cells"),
        ("a,b\n1,2\n1\n1,2\n", "Line 3 has 1 cell,"),
        ("a,b\n1,2,3\n1,2,3\n", "Line 2 has 3 cells"),
        ("a,b,c\nx,y\nz,w\n", "Line 2 has 2 cells"),
        ("a,b\n" + "x,y\n" * 5000 + "x\n", "Line 5,002 has 1 cell,"),
        ("a,,c\n1,2,3\n1,2,3\n", "header_line"),
        ('a,b\nx,y\nx,"y\nx,y\n', "quote in line 3"),
        ('a,b\nx,y\nx,y\n"x,y\nx,y\n', "quote in line 4"),
        ("a;b\n1,5;1.200\n2;15\n", "'1.200' in the column 'b'"),
        ("a,n\nx,1\ny,2\nTotal,3\n", "totals"),
        (CLEAN + ",,\nSource: our survey,,\n", "a note"),
        (CLEAN + CLEAN, "Row 4 repeats the header"),
        ("Survey\n\n" + CLEAN.replace("\n", "\n,-,m\n", 1), "Line 4, with '-', seems to hold units"),
        ("a,b\n(yes/no),\nyes,x\nno,y\n", "3 to begin below, or 2 if"),
        ("a,b\n-,kg\nx,1\n-,2\n", "units"),
        ("Q1,Q2\nDo you vote?,Do you read?\nQID1,QID2\n" + "yes,no\nno,yes\n" * 8, "4 to begin below"),
        (b'--x\r\nContent-Disposition: form-data; name="f"\r\n\r\na\r\n1\r\n--x--\r\n', "a form"),
        ("a\nx\n".encode("utf-16-le"), "`encoding`"),
        (b"PK\x03\x04\x14\x00", "workbook"),
        (b"\x89PNG\r\n\x1a\n\0\0", "neither text nor Parquet"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        (as_parquet(CELLS)[:-9], "cut short"),
        (as_parquet({"a": [[1]]}), "'a' holds lists"),
        (as_parquet({"a": [b"\xff"]}), "'a' holds neither"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_refusals_name_the_cause(content, cause):
    error = refused(content)
    assert error.code == "invalid_data" and cause in error.detail


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(b"a\n" * 100_000),
        "a,b,c\n" + ",,\n" * 30_000,
        ",".join(f"c{n}" for n in range(11)) + "\n" + "1," * 10 + "1\n",
        as_parquet({"a": np.zeros(100_000, np.int8)}),
    ],
    ids=["gzip", "cells", "columns", "parquet"],
)
def test_limits(content):
    assert refused(content, Limits(dataset_bytes=100_000, dataset_columns=10)).code == "too_large"


def test_only_plain_numbers_are_held_as_numbers():
    values = np.random.default_rng(0).normal(size=3000).tolist()
    columns = {
        "x": [*map(repr, values[:-1]), ""],
        "code": [f"{n:05}" for n in range(3000)],
        "id": [str(10**17 + n) for n in range(3000)],
        "fine": [f"1.{n:020}" for n in range(3000)],
        "marked": ["NA", *map(repr, values[1:])],
    }
    content = "\n".join(map(",".join, [columns, *zip(*columns.values(), strict=True)]))
    numbers = read(content).columns[0]
    assert isinstance(numbers, NumberColumn)
    np.testing.assert_array_equal(numbers.values, [*values[:-1], np.nan])
    found = cells(content)
    assert all(found[name] == columns[name] for name in ("code", "id", "fine"))
    marked = read(content).columns[4]
    assert isinstance(marked, NumberColumn)
    np.testing.assert_array_equal(CellReader(None).numbers(marked), [np.nan, *values[1:]])
    with pytest.raises(CliquefitError, match="'NA' in row 0"):
        CellReader(["?"]).numbers(marked)
    assert found["marked"][0] == "NA" and list(map(float, found["marked"][1:])) == values[1:]


def test_parquet_cells_are_spelled_as_json_would():
    content = as_parquet(
        {
            "flag": [True, None],
            "id": [2**60 + 1, None],
            "single": pa.array([0.1, None], pa.float32()),
            "day": [datetime.date(2026, 1, 2), None],
            "level": pa.DictionaryArray.from_arrays([1, None], ["unused", "low"]),
            "nothing": [None, None],
        }
    )
    first = {"flag": "true", "id": str(2**60 + 1), "single": "0.1", "day": "2026-01-02", "level": "low", "nothing": ""}
    assert cells(content) == {name: [cell, ""] for name, cell in first.items()}
    assert "unused" not in read(content).columns[4].labels


def test_padding_is_removed_only_outside_quotes():
    found = cells("a  b\n" + '"x\n  y\n z"   w\n' * 150_000)
    assert (set(found["a"]), found["b"]) == ({"x\n  y\n z"}, ["w"] * 150_000)


def test_a_file_of_many_parts(tmp_path):
    lines = [f"{(n // 1000) % 300}x,{n}.5,{'padding' * 10}\n" for n in range(500_000)]
    (path := tmp_path / "long.csv").write_text("a,b,c\n" + "".join(lines))
    labels, numbers, _ = read_table(path, Limits()).columns
    assert [labels.labels[code] for code in labels.codes] == [line.partition(",")[0] for line in lines]
    np.testing.assert_array_equal(numbers.values, np.arange(500_000) + 0.5)
    assert "Line 500,002 " in refused(path.read_bytes() + b"x\n").detail


@pytest.mark.parametrize("encoding", get_args(CodePage))
def test_every_encoding_that_can_be_named(encoding):
    letter = next(letter for letter in "éжλשبก男" if letter.encode(encoding, "ignore"))
    assert cells(f"a\n{letter}\n".encode(encoding), encoding=encoding) == {"a": [letter]}


@settings(max_examples=500, deadline=None, derandomize=True)
@given(st.text('ab12,;. \t"\n\n\ré', max_size=40))
def test_any_text_is_read_or_refused(text):
    try:
        table = read(text)
    except CliquefitError as error:
        assert error.code == "invalid_data"
    else:
        assert all(len(column.codes) == table.rows > 0 for column in table.columns)


def test_a_file_of_many_parts_with_quotes_and_windows_line_ends():
    lines = [f'{n % 7}" nail,"{"x" * 50}"\r\n' if n == 3 else f'{n % 7},"{"y" * 50}"\r\n' for n in range(200_000)]
    assert cells("a,b\r\n" + "".join(lines))["a"] == [line.partition(",")[0] for line in lines]
    found = cells("a,b\r\n" + f'"{"x" * 20}\r\n{"y" * 20}",z\r\n' * 200_000)
    assert found == {"a": [f"{'x' * 20}\n{'y' * 20}"] * 200_000, "b": ["z"] * 200_000}


def test_a_gzip_bomb_is_refused_without_being_held():
    bomb, limits = gzip.compress(b"a\n" * 2**24, 1), Limits(dataset_bytes=2**24)
    refused("")  # loads the libraries
    tracemalloc.start()
    try:
        assert refused(bomb, limits).code == "too_large"
        assert tracemalloc.get_traced_memory()[1] < limits.dataset_bytes / 4
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("form", ["clean", "gzip", "parquet"])
def test_a_pipe_is_read(form):
    content, (outlet, inlet) = SAVED[form], os.pipe()
    os.write(inlet, content.encode() if isinstance(content, str) else content)
    os.close(inlet)
    table = read_table(Path(f"/dev/fd/{outlet}"), Limits())
    os.close(outlet)
    assert (table.rows, [column.name for column in table.columns]) == (4, list(CELLS))


def test_an_unnamed_code_page_keeps_labels_apart():
    assert len(set(cells("a\nŹle\nťle\n".encode("cp1250"))["a"])) == 2
