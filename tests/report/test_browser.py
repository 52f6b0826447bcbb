"""The page in a real browser: wide, on a phone and on paper."""

import shutil
from dataclasses import replace

import pytest

from emolet.config.presentation import Presentation
from tests.evaluation.study import corpus
from tests.report.full_study import write_full_study
from tests.report.test_page import write_report

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium")

OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
EMOTIONS = ["angry", "calm", "disgust", "fearful", "happy", "neutral", "sad", "surprised"]
OVERFLOWING = "all => all.filter(one => one.scrollWidth > one.clientWidth + 1).map(one => one.ariaLabel)"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    root = tmp_path_factory.mktemp("report")
    systems = {"lfst": 0.95} | dict.fromkeys(
        ["stft", "logmel", "morlet", "superlet", "ktransform", "whisper"], 0.4
    )
    cells = write_full_study(
        root / "a", systems, corpus(classes=EMOTIONS), dataset="emodb", seeds=2, epochs=1
    )
    others = write_full_study(root / "b", {"stft": 0.6}, dataset="Größe", seeds=1, epochs=1)
    cells += [replace(cell, attachments={}) for cell in others]
    return write_report(cells, root, Presentation(names={"lfst": "LFST (ours)"}))


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture
def page(browser, report, tmp_path):
    """The file is moved away from its folders, as when it is sent to someone."""
    page, errors = browser.new_page(viewport={"width": 1280, "height": 720}), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(shutil.copyfile(report / "report.html", tmp_path / "report.html").as_uri())
    yield page
    page.close()
    assert not errors


@pytest.mark.parametrize("width", [1280, 390])
def test_the_first_screen_has_the_answer_and_the_navigation_stays_in_reach(page, width):
    page.set_viewport_size({"width": width, "height": 720})
    for words in ("LFST (ours) scores highest", "Margin over", "95% paired interval"):
        expect(page.get_by_text(words).filter(visible=True)).to_be_in_viewport(ratio=1)
    page.evaluate("scrollTo(0, 1e6)")
    assert page.evaluate("scrollY") > 500 and page.evaluate("document.documentElement.scrollWidth") == width
    for name in ("Datasets and papers", "Questions"):
        expect(page.get_by_role("navigation", name=name)).to_be_in_viewport()


def test_one_dataset_and_question_shows_and_its_address_leads_back_to_it(page):
    title, question = page.locator("h1:visible"), page.locator("h2:visible")
    page.get_by_role("link", name="Errors").click()
    expect(question).to_have_text("Where do the systems fail?")
    page.get_by_role("link", name="unseen speakers").nth(1).click()
    expect(title).to_have_text("Größe unseen speakers")
    page.reload()
    expect(title).to_have_text("Größe unseen speakers")
    expect(question).to_have_text("Where do the systems fail?")
    page.go_back()
    expect(title).to_have_text("EMO-DB unseen speakers")
    page.set_viewport_size({"width": 390, "height": 720})
    page.get_by_label("Dataset and protocol").select_option(label="All datasets")
    page.get_by_role("link", name="Größe (unseen speakers)").click()
    expect(page.get_by_text("STFT is the only system")).to_be_visible()


def test_systems_and_terms_are_explained_where_they_stand(page):
    for word, meaning in {"UAR": "mean recall over classes", "LFST (ours)": "superlet transform"}.items():
        page.locator("dfn:visible", has_text=word).first.hover()
        expect(page.get_by_role("tooltip")).to_contain_text(meaning)


def test_every_table_and_figure_can_be_downloaded(page, report):
    offered = page.locator("a[download][href^='data:']").evaluate_all("all => all.map(one => one.download)")
    files = [*report.glob("tables/*.*"), *report.glob("figures/*.p*")]
    assert {file.name for file in files} - set(offered) == {"index.md"}
    page.get_by_role("link", name="Errors").click()
    for suffix in ("png", "pdf", "csv", "tex", "md"):
        file = next(
            report.glob(
                f"*/speakers_emodb_speaker.{suffix}"
                if suffix[0] == "p"
                else f"tables/speakers_emodb*.{suffix}"
            )
        )
        with page.expect_download() as download:
            page.locator(f"a[download='{file.name}']").click()
        assert download.value.suggested_filename == file.name
        assert download.value.path().read_bytes() == file.read_bytes()


def test_a_phone_shows_confusions_and_speakers_whole_and_in_legible_type(page):
    page.set_viewport_size({"width": 390, "height": 720})
    page.get_by_role("link", name="Errors").click()
    shaded = page.locator(".scroll:has(.shaded):visible")
    expect(shaded).to_have_count(8)
    assert not shaded.evaluate_all(OVERFLOWING)
    sizes = shaded.locator("td").evaluate_all(
        "all => all.map(one => parseFloat(getComputedStyle(one).fontSize))"
    )
    assert min(sizes) >= 12


def test_printing_loses_nothing(page):
    page.set_viewport_size({"width": 700, "height": 1000})
    page.emulate_media(media="print")
    hidden = "all => all.filter(one => !one.checkVisibility()).length"
    assert not page.locator("table, img, pre, dd, .notes").evaluate_all(hidden)
    assert not page.locator(".scroll, pre").evaluate_all(OVERFLOWING)
