import json
import shutil

import pytest
from playwright.sync_api import sync_playwright

from peerbench_chain import Honest, Item
from peerbench_chain.report import sets
from peerbench_chain.report.pages import write_report
from tests.conftest import need
from tests.support.scenarios import SCENARIO_FILE, cheat, quickly, scenario

MARKUP = "</script><img src=x onerror=alert(1)>{{7*7}}"


class Mischief(Honest):
    def choose_items(self, view):
        return [*super().choose_items(view)[1:], Item("x", f"{MARKUP} {view.round}?", "1", (), MARKUP)]


@pytest.fixture(scope="module")
def browser():
    need(shutil.which("chromium"), "chromium on the path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser):
    """Opens a folder's report. A script error, a dialog or any request for another file fails the test."""
    page, troubles = browser.new_page(offline=True), []
    for kind in ("pageerror", "dialog", "console"):
        page.on(kind, lambda trouble: troubles.append(trouble))
    page.on("request", lambda request: request.url.endswith("report.html") or troubles.append(request))

    def open_report(folder, width=1200):
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(write_report(folder)[0].as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield open_report
    page.close()
    assert troubles == []


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path, groups = tmp_path_factory.mktemp("run"), {MARKUP: {"strategy": Mischief}, "cheat": cheat("recycler")}
    models = {MARKUP: {"accuracy": 0.9}, "weak": {"accuracy": 0.3}}
    quickly(scenario(4, 2, 24, **groups).set({"models": models})).save(path)
    return path


@pytest.mark.parametrize("width", [1200, 360])
def test_the_slider_shows_the_commands_board_for_that_trust(show, pbchain, run, width):
    page, shown = show(run, width), set()
    for trust, method in (("0", "equated"), ("0.6", "equated"), ("0.6", "paper"), ("1", "paper")):
        page.fill("#trust", trust)
        page.select_option("#method", method)
        rows = json.loads(pbchain("leaderboard", run, "--min-reputation", trust, "--method", method, "--json")[1])[
            "leaderboard"
        ]
        scores = page.locator("#shown-board td.strong").all_inner_texts()
        assert scores == ["\u2013" if row["score"] is None else f"{row['score']:.1%}" for row in rows]
        shown.add(tuple(scores))
    assert len(shown) >= 3


def test_markup_in_names_prompts_and_categories_stays_text(show, run):
    page = show(run)
    own = page.locator("details.set", has_text=f"by {MARKUP}").first
    own.locator("summary").first.click()
    own.locator("li").last.locator("summary").click()
    assert own.locator("li").count() == 24
    assert own.locator("li").last.inner_text().count(MARKUP) == 3
    assert page.locator("#shown-board tbody th").first.inner_text() == MARKUP
    assert page.locator("img").count() == 0
    assert "slashed 2.5 ether cheat-1: reused_item" in page.inner_text("#timeline")
    assert page.locator("#validators svg").count() == 3


def test_a_report_needs_only_the_events_and_leaves_out_old_text_past_its_limit(run, tmp_path, monkeypatch):
    shutil.copy(run / "events.jsonl", tmp_path)
    path, warnings = write_report(tmp_path)
    assert (path.read_text().count("Its items are not in this report"), len(warnings)) == (12, 1)
    monkeypatch.setattr(sets, "MAX_TEXT_CHARACTERS", 10_000)
    assert 0 < write_report(run, tmp_path / "short.html")[0].read_text().count("Its items are not in this report") < 12


def test_only_an_earlier_report_is_replaced(pbchain, run, tmp_path):
    (tmp_path / "notes.html").write_text("mine")
    assert [pbchain("report", run, "--out", tmp_path / name)[0] for name in ("notes.html", "new.html", "new.html")] == [
        2,
        0,
        0,
    ]


def test_a_sweep_has_payoffs_heat_maps_and_detection(show, pbchain, tmp_path):
    (tmp_path / "s.toml").write_text(SCENARIO_FILE.replace("rounds = 2", ""))
    vary = ("--vary", "rule=none,flat", "--vary", "protocol.audit_size=1,4")
    pbchain("sweep", tmp_path / "s.toml", *vary, "--seeds", 2, "--workers", 1, "--out", tmp_path / "sweep")
    page = show(tmp_path / "sweep", 360)
    assert [page.locator(part).count() for part in ("#payoffs tbody tr", "#heat-maps td", "#detection circle")] == [
        8,
        8,
        8,
    ]
    pbchain("attack", tmp_path / "s.toml", "--budget", 20, "--workers", 1, "--out", tmp_path / "attack")
    page = show(tmp_path / "attack")
    assert "Best deviation" in page.inner_text("main")
    rows = json.loads((tmp_path / "attack/attack.json").read_text())["rules"][0]["strategies"]
    assert page.locator("tbody td:nth-last-child(2)").all_inner_texts() == [str(row["seeds"]) for row in rows]


def test_a_game_has_ratings_a_win_matrix_and_escalations(show, pbchain, tmp_path):
    summary = json.loads(pbchain("critique", "play", "--set", "topics=3", "--out", tmp_path, "--json")[1])
    page = show(tmp_path, 360)
    cells = [text.split("/") for text in page.locator("#wins td").all_inner_texts() if "/" in text]
    assert [sum(map(int, column)) for column in zip(*cells, strict=True)] == [
        summary["answerer_wins"],
        summary["episodes"],
    ]
    assert page.locator("#ratings circle").count() == 5
    assert "escalated to the arbiter" in page.inner_text(".facts")
