import subprocess
from functools import partial

import typst

from tests import depot
from webapp.reports import pdf

RARE = "堃"  # a character of names, outside GB 2312


def test_a_chinese_pdf_needs_no_font_from_the_machine(viewer, monkeypatch):
    monkeypatch.setattr(typst, "Fonts", partial(typst.Fonts, include_system_fonts=False))
    monkeypatch.setattr(pdf, "_fonts", pdf._fonts.__wrapped__)
    batch = depot.batch(cars=["0101"], name=f"转向架{RARE}")
    viewer.post("/account/language/", {"language": "zh-hans"})
    report = b"".join(viewer.get(f"/reports/batches/{batch.pk}/?as=pdf"))

    def poppler(*command):
        return subprocess.run(command, input=report, capture_output=True, check=True).stdout.decode()

    assert batch.name in "".join(poppler("pdftotext", "-", "-").split())
    assert all(f"NotoSansCJKsc-{weight}" in poppler("pdffonts", "-") for weight in ("Regular", "Bold"))
