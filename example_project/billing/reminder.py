"""A payment reminder, written in HTML and set by fpdf2."""

from html import escape

from fpdf import FPDF

from billing import brand

LETTER = """
<h2><font color="#0f5e63">Payment reminder</font></h2>
<p>Dear {customer},</p>
<p>We have not yet received <b>{amount} EUR</b> for invoice {number}. You can:</p>
<ul>
  <li><a href="https://pay.tidewater.example/{number}">pay online</a>, or</li>
  <li>reply to this letter, if you have paid already.</li>
</ul>
<p>Tidewater Coffee Roasters</p>
"""


def build_reminder(customer, number, amount):
    pdf = FPDF()
    pdf.add_page()
    pdf.write_html(
        LETTER.format(customer=escape(customer), number=escape(number), amount=brand.money(amount))
    )
    return pdf.output()
