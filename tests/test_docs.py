"""The manual's examples run as written."""

import json
import re
import shlex
import shutil

import pytest
from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

MYAPP = """
    import io, pathlib
    from django.conf import settings
    from django.http import FileResponse
    from django.urls import path

    def build_invoice():
        return pathlib.Path("a.pdf").read_bytes()

    def build_statement(month):
        return "b.pdf"

    settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["testserver"])
    urlpatterns = [path("invoices/7.pdf", lambda request: FileResponse(io.BytesIO(build_invoice())))]
"""


def blocks(language, page):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


def examples(language):
    return [pytest.param(block, id=page.stem) for page in PAGES for block in blocks(language, page)]


@pytest.fixture
def app(project):
    shutil.copy("a.pdf", "old.pdf")
    shutil.copy("b.pdf", "new.pdf")
    project.write("myapp.py", MYAPP)
    project.write("conftest.py", "import myapp")
    return project


@pytest.mark.parametrize("example", examples("python"))
def test_python_examples(app, example):
    script = app.write("test_example.py", example)
    if "def test_" in example:
        assert app.approve()
        assert app.run().ret == 0
    else:
        assert app.pytester.runpython(script).outlines == ["1 text changed 1,204.50 1,284.50"]


@pytest.mark.parametrize("example", examples("ini"))
def test_ini_examples(project, example):
    project.write("pytest.ini", example)
    project.one_test()
    assert project.approve("--strict-config")


def test_command_line_examples(app):
    app.one_test()
    app.run()
    for line in "".join(blocks("sh", ROOT / "docs/command-line.md")).splitlines():
        _, *arguments = shlex.split(line)
        assert app.pdfcmp(*arguments).returncode == (arguments[0] == "compare"), line


def test_the_readmes_edit_breaks_the_example_project_as_shown(project):
    ignored = shutil.ignore_patterns("pdfcmp-report", "__pycache__", ".pytest_cache")
    shutil.copytree(ROOT / "example_project", "example_project", ignore=ignored)
    project.run("example_project").assert_outcomes(passed=3)
    (edit,), (shown,) = (blocks(language, ROOT / "README.md") for language in ("diff", "text"))
    source = project.path / "example_project/billing/invoice.py"
    source.write_text(source.read_text().replace(*(line[1:] for line in edit.splitlines())) + "\n")
    printed = [line[8:] for line in project.run("example_project").outlines if line.startswith("E ")]
    assert "\n".join(printed) + "\n" == f"pytest_pdfcmp.PdfMismatch: {shown}"
    assert project.pdfcmp("accept", "example_project/pdfcmp-report").returncode == 0
    project.run("example_project").assert_outcomes(passed=3)


def test_every_key_of_the_report_is_documented(project):
    project.one_test()
    project.run()
    report = json.loads((project.report / "report.json").read_text())
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/ci.md").read_text(encoding="utf-8")))
    assert {*report, *report["failures"][0]} <= documented
