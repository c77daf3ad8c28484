"""The manual's examples run as written."""

import json
import re
import shlex
import shutil
import sys
from functools import partial
from types import SimpleNamespace

import mailings
import pytest
from cases.parts import box
from documents import drawn, together, writing
from helpers import ROOT
from producers import skip_without

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

MYAPP = """
    import datetime, io, pathlib, random
    from django.conf import settings
    from django.http import FileResponse
    from django.urls import path
    from mailings import build_e_invoice, build_letter, build_long_invoice

    def build_invoice():
        return pathlib.Path("a.pdf").read_bytes()

    def build_statement(month):
        return "b.pdf"

    def build_payment_slip():
        from business import code_image
        from documents import drawn, showing, together, writing

        day = datetime.date.fromordinal(random.randrange(730_000, 740_000))
        code = code_image(f"https://pay.example/?eur=12&ref={random.randrange(10**9):x}")
        return drawn(together(writing(f"Issued {day}"), showing(code, (72, 600, 90, 90))))

    def build_signed_invoice():
        from producers import signed, typeset

        return signed(typeset("Total 1,204.50", pdf_standards="a-3b"), stamp="Signed %(ts)s")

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
    project.write("conftest.py", f"import sys\nsys.path.append({str(ROOT / 'tests')!r})\nimport myapp")
    return project


@pytest.mark.parametrize("example", examples("python"))
def test_python_examples(app, example):
    script = app.write("test_example.py", example)
    if "def test_" in example:
        assert bool(app.approve()) == ("assert_pdf_matches" in example)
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


def test_the_rebrand_recipe(project):
    def brand(colour, last_total):
        for name, total in zip("abc", ("10", "10", last_total), strict=True):
            project.write(f"{name}.pdf", drawn(together(writing(f"{name} total {total}"), box(color=colour))))

    project.tests("""
        @pytest.mark.parametrize("name", "abc")
        def test_pdf(assert_pdf_matches, name):
            assert_pdf_matches(f"{name}.pdf")
    """)
    brand("#0b5394", "10")
    project.approve()
    brand("#6a1b9a", "99")
    (recipe,) = blocks("sh", ROOT / "docs/recipes.md")
    (cause,) = re.findall(r"(\w+)  3 tests: ", project.run().stdout.str())
    project.pdfcmp(*recipe.splitlines()[1].replace("ID", cause).split()[1:])
    project.run().assert_outcomes(passed=2, failed=1)


@pytest.mark.parametrize("producer", ["Typst", "WeasyPrint"])
@pytest.mark.parametrize(
    ("test", "builder", "defect"),
    [
        ("test_address", "build_letter", {"top": 55}),
        ("test_address", "build_letter", {"top": 80}),
        ("test_address", "build_letter", {"left": 18}),
        ("test_address", "build_letter", {"left": 82}),
        ("test_total", "build_long_invoice", {"lost_row": 60}),
        ("test_amount_due", "build_e_invoice", {"in_code": "1204.05"}),
        ("test_amount_due", "build_e_invoice", {"in_xml": "1012.18"}),
    ],
)
def test_a_recipe_passes_a_right_document_and_fails_a_wrong_one(monkeypatch, producer, test, builder, defect):
    skip_without(producer)
    (recipe,) = (block for block in blocks("python", ROOT / "docs/recipes.md") if f"def {test}(" in block)

    def run(**arguments):
        build = partial(getattr(mailings, builder), producer, **arguments)
        monkeypatch.setitem(sys.modules, "myapp", SimpleNamespace(**{builder: build}))
        exec(f"{recipe}\n{test}()", {})

    run()
    with pytest.raises(AssertionError):
        run(**defect)


def test_every_link_leads_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists()
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
                assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_readmes_edit_breaks_the_example_project_as_shown(project):
    ignored = shutil.ignore_patterns("pdfcmp-report", "__pycache__", ".pytest_cache")
    shutil.copytree(ROOT / "example_project", "example_project", ignore=ignored)
    project.run("example_project").assert_outcomes(passed=5)
    (edit,), (shown,) = (blocks(language, ROOT / "README.md") for language in ("diff", "text"))
    for name, old, new in re.findall(r"--- (.+)\n-(.+)\n\+(.+)", edit):
        source = project.path / "example_project/billing" / name
        source.write_text(source.read_text().replace(old, new) + "\n")
    printed = project.run("example_project").stdout.str().replace("example_project/tests/", "tests/")
    # An id names the very PDFs, and their dates differ.
    assert re.sub(r"(?m)^\w{8}  ", "", shown) in re.sub(r"(?m)^\w{8}  ", "", printed)
    (cause,) = re.findall(r"(\w+)  4 tests: ", printed)
    project.pdfcmp("accept", "example_project/pdfcmp-report", "--cause", cause)
    project.run("example_project").assert_outcomes(passed=4, failed=1)


def test_every_key_of_the_report_is_documented(project):
    project.one_test()
    project.run()
    report = json.loads((project.report / "report.json").read_text())
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/ci.md").read_text(encoding="utf-8")))
    assert {*report, *report["failures"][0]} <= documented
