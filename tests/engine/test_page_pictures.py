import io

import pytest
from documents import drawn
from PIL import Image

from pytest_pdfcmp._engine import tasks
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.source import spooled
from pytest_pdfcmp._model.options import Options


@pytest.mark.parametrize(("colour", "kind"), [((90, 90, 90), "PNG"), ((90, 90, 91), "WEBP")])
def test_a_picture_keeps_even_the_faintest_tint(colour, kind):
    def draw(canvas):
        canvas.setFillColorRGB(*(level / 255 for level in colour))
        canvas.rect(0, 0, 3, 3, stroke=0, fill=1)

    with spooled(drawn(draw)) as source:
        (data,) = Reader(source, Options()).each(tasks.draw_page, [1])
    picture = Image.open(io.BytesIO(data))
    assert picture.format == kind
    assert picture.convert("RGB").getpixel((2, picture.height - 3)) == colour
