"""Tokens that a mask must hide, and documents that show them as text and as codes."""

import io

import numpy as np
import zxingcpp
from documents import drawn, together, writing
from PIL import Image
from reportlab.graphics import renderPDF
from reportlab.graphics.barcode import code128, createBarcodeDrawing

TOKEN, OTHER = "tok_7ZQ4XK91VB", "tok_M2HW85JD3C"


def qr_picture(payload):
    code = zxingcpp.create_barcode(payload, zxingcpp.BarcodeFormat.QRCode).to_image(scale=6)
    return Image.fromarray(np.asarray(code)).convert("RGB")


def png(picture):
    output = io.BytesIO()
    picture.save(output, "PNG")
    return output.getvalue()


def vector_qr(payload, x=400, y=600, **options):
    drawing = createBarcodeDrawing("QR", value=payload, width=90, height=90, **options)
    return lambda canvas: renderPDF.draw(drawing, canvas, x, y)


def from_reportlab(token):
    def draw(canvas):
        canvas.setTitle(f"Statement {token}")
        canvas.bookmarkPage("top")
        canvas.addOutlineEntry(f"Order {token}", "top")
        canvas.linkURL(f"https://pay.example/{token}", (72, 690, 200, 704))
        canvas.acroForm.textfield(name="code", value=token, x=72, y=600, width=160, height=22)
        canvas.textAnnotation(f"Quote {token}", (300, 600, 320, 620))
        code128.Code128(token, barHeight=30, barWidth=1).drawOn(canvas, 72, 520)

    page = together(writing("Statement", f"Code {token} -120.00 EUR"), draw, vector_qr(token))
    return drawn(page)
