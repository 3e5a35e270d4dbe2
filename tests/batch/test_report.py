"""The summaries, and the report in a real browser."""

import csv
import importlib.util
import re
import shutil

import numpy as np
import pytest

from autorig.batch.publish import publish
from autorig.formats.batch.rigs import write_thumbnails
from autorig.formats.batch.summary import read_summary, worst_first
from tests.batch.libraries import record, stored_batch, summary
from tests.consumers.needs import need

NAMES = ["<b>x</b>.obj", "=1+1.obj", '@a;=2,"q"\n.obj', "</script><!--<script>{{data}}.obj", "머리 #1 100%.obj"]


@pytest.fixture
def out(tmp_path):
    records = [
        record(NAMES[0], "review", "<img src=x onerror='document.title=1'>", confidence=0.7),
        record(NAMES[1], "failed", "-1+2"),
        record(NAMES[2], "review", "one", "two", confidence=0.8),
        record(NAMES[3], confidence=0.9),
        record(NAMES[4], confidence=0.6),
    ]
    out = stored_batch(tmp_path / "out", records)
    for name in NAMES:
        write_thumbnails(out, name, np.zeros((2, 8, 8, 3), np.uint8))
    publish(out)
    return out


WORST_FIRST = [NAMES[index] for index in (1, 2, 0, 4, 3)]


def test_the_summaries_agree_and_hold_no_formula(out):
    entries = read_summary(out)
    assert [entry.name for entry in entries] == list(summary(out)) == WORST_FIRST and entries == publish(out)
    with (out / "summary.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())
    for row, entry in zip(rows, entries, strict=True):
        assert (row["input"].lstrip("'"), row["status"]) == (entry.name, entry.status)
        assert row["reasons"].lstrip("'") == " | ".join(entry.reasons)
        assert row["confidence"] == str(entry.figures.get("confidence", ""))


def test_a_name_that_is_not_unicode_survives(tmp_path):
    out = stored_batch(tmp_path / "out", [record("caf\udce9.obj")])
    assert publish(out) == read_summary(out)


@pytest.fixture(scope="module")
def browser():
    need(shutil.which("chromium") and importlib.util.find_spec("playwright"), "Chromium and Playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def page(browser):
    page, faults, requests = browser.new_page(offline=True), [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    page.close()
    assert not faults and all(url.startswith("file:") for url in requests)


def names(page):
    return page.locator("td.name").all_text_contents()


@pytest.mark.slow
def test_the_page_shows_sorts_and_filters_and_keeps_text_as_text(out, page):
    page.goto((out / "report.html").as_uri())
    assert names(page) == WORST_FIRST and page.locator("tbody b, .reasons img").count() == 0
    assert page.get_by_text("<img src=x").is_visible() and page.title() == "Rigs of heads"
    widths = "images => Promise.all(images.map(image => image.decode().then(() => image.naturalWidth)))"
    assert page.locator("img").evaluate_all(widths) == [8] * 8
    assert page.locator("td a").nth(2).get_attribute("href") == "%EB%A8%B8%EB%A6%AC%20%231%20100%25/preview.png"

    for order in ((4, 0, 2, 3, 1), (3, 2, 0, 4, 1)):
        page.get_by_role("button", name="Confidence").click()
        assert names(page) == [NAMES[index] for index in order]
    page.get_by_role("button", name="Review 2").click()
    assert names(page) == [NAMES[2], NAMES[0]]
    page.get_by_role("searchbox").fill("<B>")
    assert names(page) == [NAMES[0]]
    page.get_by_role("searchbox").fill("nobody")
    assert page.get_by_text("No head matches").is_visible()


@pytest.mark.slow
def test_five_thousand_heads_are_drawn_as_they_are_needed(tmp_path, page):
    records = [record(f"{number}.obj", confidence=number / 5000) for number in range(5000)]
    out = stored_batch(tmp_path / "out", records)
    expected = [entry.name for entry in worst_first(publish(out))]
    page.goto((out / "report.html").as_uri())
    assert names(page) == expected[:100]
    page.keyboard.press("End")
    page.locator("td.name").nth(199).wait_for()
    assert names(page)[:200] == expected[:200]
    page.get_by_role("searchbox").fill("4999")
    assert names(page) == ["4999.obj"]


@pytest.mark.slow
def test_every_figure_fits_a_laptops_screen_and_leaves_room_for_the_reasons(out, page):
    text = (out / "report.html").read_text("utf-8")
    figures = ",".join(f'"{key}":123456' for key in re.findall(r'figure\("[^"]+", "(\w+)"', text))
    (out / "full.html").write_text(re.sub(r'"figures":\{[^}]*\}', f'"figures":{{{figures}}}', text), "utf-8")
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto((out / "full.html").as_uri())
    assert page.locator("th.figure").count() > 12
    assert page.evaluate("document.documentElement.scrollWidth") <= 1280
    assert page.locator("td.reasons").first.bounding_box()["width"] > 400
