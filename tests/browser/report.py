"""Drives the HTML reports in a real browser: report.py NLI CHROMIUM SCREENSHOT_FOLDER."""

import csv
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from playwright.sync_api import expect, sync_playwright

NLI, CHROMIUM, PICTURES = sys.argv[1], sys.argv[2], Path(sys.argv[3])
SAMPLES = Path("samples").resolve()
HOSTILE = "=</script><img src=x onerror=alert(1)>"
LANGUAGES = [
    "Bulgarian",
    "Croatian",
    "Czech",
    "Dutch",
    "English",
    "Estonian",
    "Finnish",
    "French",
    "German",
    "Greek",
    "Hungarian",
    "Italian",
    "Lithuanian",
    "Norwegian",
    "Polish",
    "Portuguese",
    "Romanian",
    "Russian",
    "Serbian",
    "Slovenian",
    "Spanish",
    "Swedish",
]


def many_labels(path):
    """Synthetic texts under 23 labels, of which one tries to be markup."""
    chance = random.Random(1)
    common = [
        "the",
        "a",
        "of",
        "and",
        "to",
        "in",
        "is",
        "it",
        "that",
        "we",
        "they",
        "people",
        "school",
        "work",
        "city",
        "time",
        "think",
        "make",
        "good",
        "new",
    ]
    with path.open("w") as file:
        for number in range(23 * 14):
            label = [*LANGUAGES, HOSTILE][number % 23]
            words = chance.choices(
                [*common, f"habit{number % 23}", f"habit{(number + 1) % 23}"], k=40
            )
            fields = {
                "l1": label,
                "author": number,
                "level": chance.choice(["A2", "B1"]),
                "topic": number % 3,
            }
            print(json.dumps({**fields, "text": f"{' '.join(words)}. {HOSTILE}"}), file=file)


def visit(browser, folder, name, arguments, check):
    report = folder / f"{name}.html"
    subprocess.run(
        [NLI, *map(str, arguments), "--report", report], check=True, capture_output=True, cwd=folder
    )
    page, troubles = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.on("console", lambda message: troubles.append(message.text))
    page.on("pageerror", lambda error: troubles.append(str(error)))
    page.on("dialog", lambda dialog: (troubles.append("a dialog"), dialog.dismiss()))
    page.on(
        "request", lambda request: request.url == report.as_uri() or troubles.append(request.url)
    )
    page.goto(report.as_uri())
    check(page)
    expect(page.locator("img")).to_have_count(0)
    page.screenshot(path=PICTURES / f"{name}.png", full_page=True)
    assert troubles == [], troubles


def column(page, number):
    return page.locator(
        f"#features tbody:visible .finding td:nth-child({number})"
    ).all_text_contents()


def saved(page, button):
    with page.expect_download() as download:
        page.locator(button).first.click()
    return Path(download.value.path())


def check_browser(page, label):
    assert len(set(column(page, 1))) > 1
    page.select_option("[data-filter=label]", label)
    page.select_option("[data-filter=kind]", "word:1")
    assert (set(column(page, 1)), set(column(page, 3))) == ({label}, {"word:1"})

    for descends in (True, False):
        page.get_by_role("columnheader", name="count", exact=True).or_(
            page.locator("th[aria-sort]")
        ).first.click()
        counts = list(map(int, column(page, 6)))
        assert counts == sorted(counts, reverse=descends) and len(set(counts)) > 1

    feature = column(page, 4)[-1]
    page.fill("#search", feature.upper())
    assert all(feature in found for found in column(page, 4)) and feature in column(page, 4)
    rows = list(csv.reader(saved(page, "#csv").open(encoding="utf-8-sig")))
    assert (
        len(rows) == 1 + len(column(page, 4))
        and rows[1][0] == ("'" if label == HOSTILE else "") + label
    )
    page.locator(".finding:visible").first.click()
    expect(page.locator("mark:visible").first).to_contain_text(feature, ignore_case=True)
    page.fill("#search", "")


def check_evaluation(label):
    def check(page):
        page.locator(".cell").first.click()
        expect(page.locator("#texts h3")).to_contain_text("taken for")
        text = page.locator("#texts .text").first.text_content()
        assert len(text) > 50 and (label != HOSTILE or text.endswith(HOSTILE))
        assert label in "".join(ElementTree.parse(saved(page, "button.save")).getroot().itertext())
        check_browser(page, label)

    return check


def check_corpora(page):
    everywhere = len(column(page, 4))
    page.select_option("[data-filter=corpus]", "many")
    assert everywhere > 0 and page.locator("tbody:visible:not([data-corpus=many])").count() == 0
    page.check("[data-needs=significant]")
    assert all(float(p) <= 0.05 for p in column(page, 14))


def check_evidence(page):
    first = page.locator(".layer:visible").inner_html()
    page.select_option("select.layers", index=1)
    assert (
        page.locator(".layer:visible").inner_html() != first
        and page.locator(".layer:visible .up").count() > 0
    )


with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
    work, essays = Path(temporary), SAMPLES / "essays.csv"
    for file in ("many.jsonl", "again.jsonl"):
        many_labels(work / file)
    subprocess.run(
        [NLI, "train", essays, "--out", work / "essays.nli"], check=True, capture_output=True
    )
    # No name resolves, so the browser's own services stay on this machine too.
    chromium = playwright.chromium.launch(
        executable_path=CHROMIUM, args=["--host-resolver-rules=MAP * ~NOTFOUND"]
    )
    visit(
        chromium,
        work,
        "4-labels",
        ["evaluate", essays, "--recipe", "thorough"],
        check_evaluation("German"),
    )
    visit(
        chromium,
        work,
        "23-labels",
        ["evaluate", "many.jsonl", "--folds", 3],
        check_evaluation(HOSTILE),
    )
    visit(
        chromium,
        work,
        "corpora",
        ["explain", "many.jsonl", "again.jsonl", "--features", "word"],
        check_corpora,
    )
    visit(
        chromium,
        work,
        "evidence",
        ["identify", "essays.nli", SAMPLES / "new-essay.txt", "--explain"],
        check_evidence,
    )
    print("the reports work in the browser")
