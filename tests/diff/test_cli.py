import base64
import json
import os
import shutil
import subprocess
import sys
import zlib
from dataclasses import replace

import pytest
from documents import drawn, rewritten, together, writing
from helpers import snapshot_of

from pytest_pdfcmp._report.page_text import text_json
from pytest_pdfcmp._snapshot.snapshot import read_snapshot


def test_compare_exits_0_for_same_1_for_different_and_2_for_trouble(project):
    same, different, trouble = (
        project.pdfcmp("compare", "a.pdf", other) for other in ("a.pdf", "b.pdf", "c.pdf")
    )
    assert (same.returncode, same.stdout) == (0, "a.pdf matches a.pdf\n")
    assert different.returncode == 1
    assert different.stdout.splitlines()[2:] == [
        "page 1  text changed",
        "    Invoice total [-1,204.50-]{+1,284.50+} EUR",
    ]
    assert (trouble.returncode, trouble.stderr) == (2, "pdfcmp: c.pdf does not exist.\n")


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        (r"--ignore-text [\d,.]+", 0),
        ("--ignore-region 130,60,55,40,1", 0),
        ("--checks style,graphics", 0),
        ("--text-tolerant --threshold 0", 0),
        ("--ignore-text (", 2),
        ("--pages 2", 2),
        ("--html a.pdf", 2),
    ],
)
def test_compare_takes_the_options(project, flags, status):
    assert project.pdfcmp("compare", "a.pdf", "b.pdf", *flags.split()).returncode == status


def test_compare_writes_json_and_html(project):
    result = json.loads(
        project.pdfcmp("compare", "a.pdf", "b.pdf", "--json", "--html", "out/diff.html").stdout
    )
    assert (result["matches"], result["changed_pages"], result["changes"][0]["new"]) == (
        False,
        [1],
        "1,284.50",
    )
    assert (project.path / "out/diff.html").read_text(encoding="utf-8").count("data:image/png") == 2


def sheets(changed=()):
    return drawn(*(writing(f"Sheet {n}", "void" if n in changed else "valid") for n in range(1, 37)))


@pytest.mark.parametrize(("changed", "found", "compared"), [({2, 36}, 36, 2), ({2, 9}, 9, 4), ({35}, 35, 36)])
def test_fail_fast_tries_the_ends_and_a_spread_before_the_rest(project, changed, found, compared):
    project.write("a.pdf", sheets())
    project.write("b.pdf", sheets(changed))
    result = json.loads(project.pdfcmp("compare", "a.pdf", "b.pdf", "--fail-fast", "--json").stdout)
    assert result["changed_pages"] == [found]
    assert sum(page["status"] != "unread" for page in result["pages"]) == compared


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pseudo-terminals")
def test_progress_shows_only_on_a_terminal(project):
    project.write("a.pdf", sheets())
    assert project.pdfcmp("text", "a.pdf").stderr == ""
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "pytest_pdfcmp", "text", "a.pdf"]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as shown:
        assert b"a.pdf: page 1 of 36" in shown.read(4096)


def test_text_hashes_follow_the_text_and_the_look(project):
    plain = writing("Total 10")
    project.write(
        "a.pdf", drawn(plain, together(plain, lambda canvas: canvas.circle(99, 99, 9)), writing("Total 12"))
    )
    project.write("b.pdf", rewritten(drawn(plain), qdf=True))
    (first, marked, edited), (resaved,) = (
        json.loads(project.pdfcmp("text", "--json", name).stdout)["pages"] for name in ("a.pdf", "b.pdf")
    )
    assert first == resaved
    assert first["blocks"] == ["Total 10"]
    assert first["text_hash"] == marked["text_hash"] != edited["text_hash"]
    assert first["look_hash"] != marked["look_hash"]


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_text_serves_as_a_git_textconv(project):
    project.git("init")
    project.write(".gitattributes", "*.pdf diff=pdf\n")
    project.git("config", "diff.pdf.textconv", f'"{sys.executable}" -m pytest_pdfcmp text')
    project.git("add", "a.pdf")
    project.change_a()
    assert project.git("diff").endswith("-Invoice total 1,204.50 EUR\n+Invoice total 1,284.50 EUR\n")


def test_look_hash_does_not_depend_on_how_zlib_compresses():
    """zlib-ng writes other bytes for the same data, as another level does."""
    snapshot = read_snapshot(snapshot_of(drawn(writing("Total"))))
    (page,) = snapshot.pages
    size, _, packed = page.ink.rpartition(" ")
    repacked = base64.b64encode(zlib.compress(zlib.decompress(base64.b64decode(packed)), 0)).decode()
    assert repacked != packed
    assert text_json(replace(snapshot, pages=[replace(page, ink=f"{size} {repacked}")])) == text_json(
        snapshot
    )
