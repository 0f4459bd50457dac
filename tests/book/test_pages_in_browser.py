"""The built book in a real Chromium with scrollbars, served from localhost.

Without Chromium, or before `make book`, these are skipped. In CI that is a failure instead.
"""

import doctest
import inspect
import os
import re
import threading
from contextlib import contextmanager
from functools import cache, partial
from html import unescape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright
from pypdfium2 import PdfDocument

from ga2m_ref.plain import fast
from scripts import browser as chromium
from scripts import translation

ROOT = Path(__file__).parents[2]
BUILT = ROOT / "_build" / "html"
PAGES = list(translation.all_pages())
JAPANESE = [f"ja/{page}" for page in translation.translated_pages()]
LAPTOP = {"width": 1366, "height": 768}
PHONE = {"width": 360, "height": 740}
PAPER = {"width": 700, "height": 1000}  # A4, within its margins
PATIENCE = 120_000  # milliseconds: enough for a busy machine to typeset a long chapter

# Maths that MathJax has not typeset or has rejected, and TeX that was never marked as maths.
UNRENDERED_MATHS = r"""() => {
  const article = document.querySelector('article').cloneNode(true);
  const failed = [...article.querySelectorAll('.math')].filter(node =>
    !node.querySelector('mjx-container') || node.querySelector('mjx-merror, [mathcolor=red]'));
  const found = failed.map(node => node.textContent);
  article.querySelectorAll('.math, pre, code, script').forEach(node => node.remove());
  return found.concat(article.textContent.match(/\\[a-zA-Z]{2,}|\$\$|\$[^\s\d$][^$\n]*\$/g) ?? []);
}"""

# Whatever reaches past the right edge, unless it sits in a box that scrolls sideways.
OVERFLOWING = """() => {
  const edge = document.documentElement.clientWidth + 1;
  const scrolls = node => node.matches('article *, details')
    && (/auto|scroll/.test(getComputedStyle(node).overflowX) || scrolls(node.parentElement));
  const wide = [...(document.querySelector('article') ?? document.body).querySelectorAll('*')]
    .filter(node => node.getBoundingClientRect().right > edge && node.checkVisibility())
    .filter(node => !node.closest('mjx-assistive-mml') && !scrolls(node.parentElement))
    .map(node => node.outerHTML.slice(0, 100));
  return document.documentElement.scrollWidth > edge ? ['the page', ...wide] : wide;
}"""


# Formulas that scroll, or that make their table scroll. A laptop has room for them all.
SCROLLING_MATHS = """() => [...document.querySelectorAll('article :is(.math, :has(> table .math))')]
  .filter(node => /auto|scroll/.test(getComputedStyle(node).overflowX))
  .filter(node => node.scrollWidth > node.clientWidth || node.matches('span'))
  .map(node => node.textContent.slice(0, 100))"""

# Formulas and figures that are cut off with no cue, and figures too small to read.
HARD_TO_READ = """() => [
  ...[...document.querySelectorAll('article :is(div.math, .picture)')].filter(node =>
    node.scrollWidth > node.clientWidth + 2 && !node.nextElementSibling?.matches('.scroll-cue')),
  ...[...document.querySelectorAll('.cell_output img:not(.text_html img)')].filter(image =>
    image.checkVisibility() && image.width < 0.79 * image.naturalWidth),
].map(node => node.alt ?? node.textContent)"""

# Paper has no scrollbars.
CUT_OFF = """() => [...document.querySelectorAll(
  'article :is(pre, .text_html, .pst-scrollable-table-container, div.math, .picture)')]
  .filter(box => box.checkVisibility() && box.scrollWidth > box.clientWidth + 2)
  .map(box => box.innerText.slice(0, 100))"""

# A comma or a closing bracket that has fallen to the start of a line.
STRANDED = """() => {
  const walker = document.createTreeWalker(document.querySelector('article'), NodeFilter.SHOW_TEXT);
  const found = [], range = document.createRange();
  for (let text; (text = walker.nextNode()); ) {
    const block = text.parentElement.closest('p');
    for (const { index } of block ? text.data.matchAll(/[、。）」]/g) : []) {
      range.setStart(text, index);
      range.setEnd(text, index + 1);
      const box = range.getBoundingClientRect();
      if (box.width && box.left < block.getBoundingClientRect().left + 2) found.push(text.data);
    }
  }
  return found;
}"""

SETTLED = """async () => {
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  for (let frame = 0; frame < 5; frame++) await new Promise(requestAnimationFrame);
}"""


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def visiting(browser, folder):
    """A tab on a server for the folder. Any other request is stopped, and fails the test."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    origin, problems = f"http://127.0.0.1:{server.server_port}/", []

    def refuse(route):
        problems.append(f"outside request: {route.request.url}")
        route.abort()

    def note_status(response):
        if response.status >= 400:
            problems.append(f"{response.status}: {response.url}")

    page = browser.new_page(base_url=origin, reduced_motion="reduce", viewport=LAPTOP)
    page.set_default_timeout(PATIENCE)
    page.route(re.compile(f"^(?!{re.escape(origin)})"), refuse)
    page.on("response", note_status)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(f"script error: {error.message}"))
    try:
        yield page
    finally:
        page.close()
        server.shutdown()
        server.server_close()
    assert problems == []


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        if not chromium.find(playwright):
            unavailable("The browser tests need Chromium: python -m scripts.browser installs it.")
        yield chromium.launch(playwright)


@pytest.fixture
def book(browser):
    if not (BUILT / "index.html").exists():
        unavailable("The browser tests of the book need its pages: run `make book` first.")
    return visiting(browser, BUILT)


@cache
def anchors_in(file):
    return set(map(unescape, re.findall(r'\bid="([^"]*)"', file.read_text(encoding="utf-8"))))


def is_broken(link):
    url = urlsplit(link)
    file = BUILT / unquote(url.path).lstrip("/")
    return not file.is_file() or (url.fragment and unquote(url.fragment) not in anchors_in(file))


def check_chapter(page, notebook, figure="Figure", solution="olution"):
    """Each figure has its alt text and a number, and each solution starts folded."""
    figures = page.locator(".cell_output img:not(.text_html img)")
    assert figures.evaluate_all("images => images.map(image => image.alt)") == [
        cell.metadata["mystnb"]["image"]["alt"]
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        if "image/png" in output.get("data", {}) and "text/html" not in output["data"]
    ]
    numbers = page.locator(".cell_output figure .caption-number").all_text_contents()
    chapter = "".join(page.locator("article h1 .section-number").all_text_contents()).strip()
    # The appendices have no numbers, so their figures are counted through all of them.
    first = 1 if chapter or not numbers else int(re.search(r"\d+", numbers[0])[0])
    assert [number.strip() for number in numbers] == [
        f"{figure} {chapter}{first + k}." for k in range(figures.count())
    ]
    stored = [o.get("data", {}) for cell in notebook.cells for o in cell.get("outputs", [])]
    steppers = sum('class="ga2m-stepper' in data.get("text/html", "") for data in stored)
    assert page.locator(".ga2m-stepper").count() == steppers
    solutions = [cell for cell in notebook.cells if "solution" in cell.metadata.get("tags", [])]
    folds = page.locator("article details:not([open]) > summary", has_text=re.compile(solution))
    assert folds.count() == len(solutions)


def check_japanese(page):
    """Lines break as they should, and a link leads to Japanese unless it says otherwise."""
    assert page.evaluate(STRANDED) == []
    expect(page.locator(".twin")).to_contain_text("言語モデルによる翻訳")
    links = page.locator(":is(article, .bd-links) a.internal[href]").evaluate_all(
        "all => all.map(a => [a.pathname, a.textContent + (a.nextSibling?.textContent ?? '')])"
    )
    for path, words in links:
        if re.match("/(ja/)?(book|notebooks)/", path):
            assert path.startswith("/ja/") or "（英語）" in words, words
            assert f"ja{path.removesuffix('.html')}" not in JAPANESE


def check_stepper(stepper):
    """Every slider changes the words and a picture, and the pictures can be drawn."""
    look = """async node => {
      const images = [...node.querySelectorAll('img')];
      await Promise.all(images.map(image => image.decode()));
      return [node.querySelector('.ga2m-caption').textContent, images.map(image => image.src)];
    }"""
    for slider in stepper.locator("input").all():
        slider.press("Home")
        caption, pictures = stepper.evaluate(look)
        slider.press("End")
        new_caption, new_pictures = stepper.evaluate(look)
        assert new_caption != caption and new_pictures != pictures


@pytest.mark.parametrize("name", PAGES + JAPANESE)
def test_a_page_is_whole_offline_and_fits_a_phone_and_paper(book, name):
    with book as page:
        page.goto(f"{name}.html")
        page.evaluate(SETTLED)
        assert page.evaluate(UNRENDERED_MATHS) == []
        assert page.evaluate(SCROLLING_MATHS) == []
        unloaded = "images => images.filter(image => !image.naturalWidth).map(image => image.src)"
        assert page.locator("img").evaluate_all(unloaded) == []
        inside = "links => links.filter(a => a.origin === location.origin).map(a => a.href)"
        assert list(filter(is_broken, page.locator("a[href]").evaluate_all(inside))) == []

        file = ROOT / f"{name.removeprefix('ja/')}.ipynb"
        if name.startswith("notebooks/"):
            check_chapter(page, nbformat.read(file, as_version=4))
        elif name.startswith("ja/notebooks/"):
            check_chapter(page, nbformat.reads(translation.in_japanese(file), 4), "図", "解答")
        for stepper in page.locator(".ga2m-stepper").all():
            check_stepper(stepper)

        page.set_viewport_size(PHONE)
        page.locator("article details").evaluate_all("all => all.forEach(one => one.open = true)")
        page.evaluate(SETTLED)
        assert page.evaluate(OVERFLOWING) == []
        assert page.evaluate(HARD_TO_READ) == []
        if name in JAPANESE:
            check_japanese(page)

        page.emulate_media(media="print")
        page.set_viewport_size(PAPER)
        page.evaluate(SETTLED)
        assert page.evaluate(CUT_OFF) == []


def pages_found(page, query):
    """Search again on the open page of results: to load it for each query would take seconds."""
    return page.evaluate(
        """query => {
          document.querySelector('#search-results').replaceChildren();
          Search.performSearch(query);
          return [...document.querySelectorAll('#search-results li p:first-of-type a')]
            .map(link => link.getAttribute('href').split('.html')[0]);
        }""",
        query,
    )


def test_search_ranks_the_page_that_explains_a_term_near_the_top(book):
    cases = [
        ("lookup table", "notebooks/fast", 3),
        ("R2", "notebooks/correlation_and_r2", 1),
        ("R^2", "notebooks/correlation_and_r2", 1),
        ("r-squared", "notebooks/correlation_and_r2", 1),
        ("negative R2", "notebooks/when_metrics_mislead", 1),
        ("purif", "notebooks/term_weights", 1),
        ("term_scores_", "book/api", 1),
        ("決定係数", "book/glossary", 2),
        ("why is R2 negative", "notebooks/when_metrics_mislead", 2),
        ("how does FAST work", "notebooks/fast", 2),
        ("what is a link function?", "notebooks/glm", 1),
        ("multiclass", "notebooks/classes", 1),
        ("heatmap", "notebooks/ga2m", 3),
        ("SHAP", "notebooks/explainers", 1),
    ]
    with book as page:
        page.set_viewport_size(PHONE)
        page.goto("search.html?q=bins")
        expect(page.locator(".search-summary")).to_contain_text("Search finished")
        for query, wanted, place in cases:
            assert wanted in pages_found(page, query)[:place], query
            assert "the page" not in page.evaluate(OVERFLOWING), query


def test_a_search_typed_on_any_page_opens_at_the_section(book):
    with book as page:
        page.goto("book/intro.html")
        page.locator(".search-button-field:visible").click()
        page.keyboard.type("cumulative histogram\n")
        hit = page.locator("#search-results p:has(a[href*='/fast.html'])").first
        expect(hit.locator(".highlighted").first).to_have_text(re.compile("umulative|istogram"))
        hit.locator("a").click()
        expect(
            page.locator("section:target .highlighted", has_text="cumulative")
        ).not_to_have_count(0)
        expect(page.locator("section:target")).to_contain_text("cumulative histogram")
        expect(page.locator("section:target > :is(h2, h3)").first).to_be_in_viewport()
        assert page.evaluate("scrollY") > 0


def test_the_api_page_keeps_descriptions_whole_and_links_to_the_source(book):
    with book as page:
        page.goto("book/api.html")
        entries = page.locator("dl.py:is(.property, .data, .attribute) > dd")
        expect(entries.filter(has_text="The 11 pairs that interact")).to_have_text(
            re.compile("^\\s*The")
        )
        types = entries.locator("dt:text-is('Type:') + dd").all_inner_texts()
        assert [text for text in types if len(text.split()) > 5] == []
        listed = page.locator(".toc-entry > a[href='#ga2m_ref.GA2MRegressor.fit']").first
        assert listed.text_content() == "fit()"
        page.locator("[id='ga2m_ref.GA2MRegressor.fit'] a", has_text="[source]").click()
        expect(page.locator(":target")).to_contain_text(re.compile("def fit|@"))


def test_the_copy_button_gives_code_that_runs(book):
    def copied(block):
        block.hover()
        block.locator(".copybtn").click()
        return page.evaluate("navigator.clipboard.readText()")

    with book as page:
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        page.goto("book/api.html")
        example = page.locator("div.highlight:has(.gp):has(.go)").first
        examples = doctest.DocTestParser().get_examples(example.locator("pre").text_content())
        assert copied(example).split() == "".join(each.source for each in examples).split()
        page.goto("notebooks/fast.html")  # in a listing, an example is a part of the code
        listing = page.locator(".cell_output div.highlight", has_text="def lookup_table(")
        assert ">>>" in inspect.getsource(fast.lookup_table)
        assert inspect.getsource(fast.lookup_table).strip() in copied(listing)


def test_the_column_of_contents_shows_each_name_whole(book):
    cut_off = """links => links.map(a => [a, ...a.children]).flat()
      .filter(name => name.scrollWidth > name.clientWidth).map(name => name.textContent)"""
    with book as page:
        page.goto("book/api.html")
        page.add_style_tag(content=".page-toc ul { display: block !important }")
        assert page.locator(".toc-entry > a").evaluate_all(cut_off) == []
        expect(page.locator(".toc-entry > a", has_text="plain.fast").last).to_have_text(
            "plain.fast"
        )


def test_a_page_prints_dark_on_white_from_the_dark_theme(book):
    with book as page:
        page.emulate_media(color_scheme="dark")
        page.goto("book/intro.html")
        page.evaluate(SETTLED)
        first = PdfDocument(page.pdf(page_ranges="1"))[0].render(grayscale=True).to_numpy()
        assert (first < 100).mean() > 0.005 and (first > 200).mean() > 0.8
        assert page.locator("html").get_attribute("data-theme") == "dark"


def test_a_listing_links_to_its_file(book):
    with book as page:
        page.goto("notebooks/fast.html")
        page.get_by_role("link", name="ga2m_ref/plain/fast.py").first.click()
        expect(page.locator("pre")).to_contain_text("def lookup_table(")


def test_a_tap_fits_a_figure_to_a_phone(book):
    with book as page:
        page.set_viewport_size(PHONE)
        page.goto("notebooks/california.html")
        figure = page.locator(".picture:has(+ .scroll-cue) img").first.element_handle()
        assert figure.bounding_box()["width"] > PHONE["width"]
        figure.click()
        assert figure.bounding_box()["width"] < PHONE["width"]


def test_solutions_in_prose_and_in_code_unfold(book):
    with book as page:
        page.goto("notebooks/california.html")
        for words, body in ("Solution", "p"), ("Show solution", "pre"):
            summary = page.locator("summary", has_text=re.compile(words)).first
            solution = summary.locator(f"xpath=following-sibling::*/descendant-or-self::{body}")
            expect(solution.first).to_be_hidden()
            summary.click()
            expect(solution.first).to_be_visible()
