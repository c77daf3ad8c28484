"""Words of a command, and how each is quoted for both cmd and PowerShell."""

WINDOWS_WORDS = {
    "tests/test_a.py::test_vat": "tests/test_a.py::test_vat",
    "a.py::test_vat[19% off]": '"a.py::test_vat[19% off]"',
    "a.py::test_vat[paid!]": '"a.py::test_vat[paid!]"',
    # No quotes stop cmd from expanding %PATH%, but it has no variable whose name is "PATH" with the quotes.
    "a.py::test_vat[%PATH% x]": 'a.py::test_vat"[%"PATH"% "x"]"',
    "a.py::test_vat[$100]": 'a.py::test_vat"[$"100"]"',
    # A backslash before a quote would escape it.
    r"a.py::test_vat[5%\xe9%]": r'a.py::test_vat"["5"%\x"e9"%]"',
    "--snapshot-dirname=my pdfs\\": '--snapshot-dirname"="my" "pdfs\\',
    # The two shells have no common spelling for these.
    "a.py::test_vat[$(date)]": "'a.py::test_vat[$(date)]'",
    'a.py::test_vat[it\'s "x"]': "'a.py::test_vat[it''s \"x\"]'",
    "a.py::test_vat[\u201cx\u2019]": "'a.py::test_vat[\u201cx\u2019\u2019]'",
}
