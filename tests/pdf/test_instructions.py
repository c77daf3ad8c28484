"""A content stream is split into instructions, each with its place."""

import pytest

from pytest_pdfcmp._pdf.redaction.errors import RedactionError
from pytest_pdfcmp._pdf.redaction.instructions import MAX_BRACKET_DEPTH, instructions, numbers, written


def nested(depth):
    return b"(" * depth + b")" * depth + b" Tj"


@pytest.mark.parametrize(
    "instruction",
    [
        b"1 0 0 1 -.5 +7. cm",
        b"/F1 11 Tf",
        b"(a (b) Tj) Tj",
        rb"(a \) ET \\)Tj",
        b"[(a) -20 <0041 42>]TJ",
        b"/Span <</ActualText (Q) /Open true /Next null>> BDC",
        b"1 % ) Tj\n 2 Td",
        b'1 0 (a) "',
        b"f*",
        b"BI /W 8 /H 1 /BPC 8 /CS /G ID (EI \xff\xfe Q\nEI",
        nested(MAX_BRACKET_DEPTH),
    ],
)
def test_an_instruction_is_found_whole_with_its_place(instruction):
    content = b"q % a comment (\n" + instruction + b"\nQ\n"
    assert [content[found.start : found.end] for found in instructions(content)] == [b"q", instruction, b"Q"]


def test_the_operator_is_told_from_its_operands():
    (found,) = instructions(b"/F1 11 Tf")
    assert (found.operator, found.operands.split()) == (b"Tf", [b"/F1", b"11"])


@pytest.mark.parametrize(
    "content", [b"(open Tj", b"a) Tj", b"<4x> Tj", b"BI /W 1 ID abc", nested(MAX_BRACKET_DEPTH + 2)]
)
def test_what_cannot_be_parsed_is_refused(content):
    with pytest.raises(RedactionError, match="cannot be parsed"):
        list(instructions(content))


def test_operands_count_from_the_last_and_missing_ones_are_zero():
    assert numbers(b"1 2 -.5 ", 2) == [2, -0.5]
    assert numbers(b"7 ", 2) == [0, 7]


def test_a_name_is_no_number():
    with pytest.raises(RedactionError, match="cannot be parsed"):
        numbers(b"/F1 2", 2)


@pytest.mark.parametrize(("number", "text"), [(100, b"100"), (0, b"0"), (-0.5, b"-0.5"), (1e-5, b"0.00001")])
def test_a_number_is_written_without_an_exponent(number, text):
    assert written(number) == text
