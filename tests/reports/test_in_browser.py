"""The reports as Chromium shows and prints them."""

import re

import pytest
from playwright.sync_api import sync_playwright

from tests.conftest import skipped_if_missing
from tests.reports import samples
from tests.servers import program

QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
OVERFLOWS = "document.documentElement.scrollWidth > innerWidth"


# Playwright keeps an event loop running in this thread, so it must not outlive the module.
@pytest.fixture(scope="module")
def tab():
    with skipped_if_missing():
        chromium = program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[*QUIET.split(), "--disable-sync"])
        tab = browser.new_context(offline=True).new_page()
        tab.events = []
        tab.on("request", lambda request: tab.events.append(request.url))
        tab.on("console", lambda message: tab.events.append(message.text))
        tab.on("dialog", lambda dialog: (tab.events.append(dialog.message), dialog.dismiss()))
        yield tab
        browser.close()


@pytest.fixture
def show(tab, tmp_path):
    def show(page):
        (file := tmp_path / "report.html").write_text(page, encoding="utf-8")
        tab.events.clear()
        tab.set_viewport_size({"width": 1120, "height": 900})
        tab.goto(file.as_uri())
        tab.events.remove(file.as_uri())
        return tab

    return show


def rows(tab, selector):
    return tab.locator(f"{selector} tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim().replace(/\\s+/g, ' ')))"
    )


def percent(rate):
    return f"{100 * round(rate, 2):.0f}%"


@pytest.mark.parametrize("name", samples.PAGES)
def test_a_report_loads_nothing_fits_the_screen_and_prints(show, name):
    tab = show(samples.PAGES[name]())

    assert tab.events == []
    assert tab.locator("img").evaluate_all("images => images.length && images.every(image => image.naturalWidth)")
    assert tab.evaluate("getComputedStyle(document.querySelector('.cards')).display") == "grid"
    assert not re.search(r"\b(None|nan|inf)\b", tab.inner_text("#opening") + tab.inner_text("header"))
    assert not tab.evaluate(OVERFLOWS)
    assert 1 <= len(re.findall(rb"/Type /Page\b", tab.pdf(format="A4"))) <= 12
    # WCAG's narrowest screen and widest letter spacing, which stands in for a reader's wider font.
    tab.set_viewport_size({"width": 320, "height": 800})
    tab.evaluate("document.body.style.letterSpacing = '0.12em'")
    assert not tab.evaluate(OVERFLOWS)


def test_the_policy_would_stop_a_script_that_got_in(show):
    tab = show(samples.no_rules().page.replace("</main>", "<script>document.title = 'ran'</script></main>"))

    assert tab.title() != "ran"
    assert any("Content Security Policy" in event for event in tab.events)


@pytest.mark.parametrize("name", ["default", "formula"])
def test_names_and_levels_stay_text(show, name):
    tab = show(samples.PAGES[name]())

    assert tab.locator("script").count() == 0
    assert "喫煙" not in tab.locator("b").all_inner_texts()
    for text in (samples.MARKUP, samples.JAPANESE, samples.LONG):
        assert text in tab.inner_text("main")


def test_a_name_written_from_right_to_left_does_not_turn_its_condition_around(show):
    condition = show(samples.default().page).locator(".condition", has_text=samples.HEBREW).first

    lefts = condition.evaluate(
        """span => [...span.textContent.matchAll(/[\\u05d0-\\u05ea]+|[<>≤]|[\\d.]+/g)].map(word => {
            const range = new Range();
            range.setStart(span.firstChild, word.index);
            range.setEnd(span.firstChild, word.index + word[0].length);
            return range.getBoundingClientRect().left;
        })"""
    )

    assert len(lefts) >= 3
    assert lefts == sorted(lefts)


def test_the_first_screen_has_the_held_out_figures_and_what_they_do_not_mean(show):
    mined = samples.paper()
    tab, summary = show(mined.page), mined.rule_set.summary

    overall, *sides = tab.locator("#opening article").all_inner_texts()

    assert f"{percent(summary.performance.accuracy)} right" in overall
    for card, name in zip(sides, ("easy", "difficult"), strict=True):
        figures = summary.categories[name]
        assert percent(figures.held_out.accuracy) != percent(figures.in_sample.accuracy)
        assert f"{percent(figures.held_out.accuracy)} right" in card
        assert re.search(rf"TPR\s+\S+\s+TNR\s+\S+\s+Event rate\s+{percent(figures.held_out.event_rate)}", card)
    assert "does not mean safe" in sides[0]
    assert "nor that an alarm may be ignored" in sides[1]
    box = tab.locator("#opening").bounding_box()
    assert box["y"] + box["height"] < 900


def test_notes_come_before_any_figure(show):
    mined = samples.no_rules()
    tab = show(mined.page)

    notes = tab.locator("main > :first-child li").all_inner_texts()

    assert notes == [note.replace("`", "") for note in mined.rule_set.summary.notes]
    assert len(notes) >= 2
    assert "No easy rules were found" in tab.inner_text("#opening")


def test_every_rule_is_in_the_forest_plot_unless_it_describes_a_few_subjects(show):
    mined = samples.paper()
    tab, rules = show(mined.page), mined.rule_set.rules
    dots = tab.locator("#rules tbody tr").evaluate_all(
        "rows => rows.map(row => row.querySelector('circle.dot')?.cx.baseVal.valueInSpecifiedUnits)"
    )

    assert len(rules) > 100
    assert any(rule.support < 10 for rule in rules)
    assert sum(dot is not None for dot in dots) > 20
    for rule, row, dot in zip(rules, rows(tab, "#rules"), dots, strict=True):
        assert row[0] == rule.id
        if rule.support < 10:
            assert not re.search(r"\d", " ".join(row[1:]).replace("10", ""))
        else:
            assert row[1].startswith(rule.text)
        if rule.in_sample.events < 10:
            assert row[-3] == "†"
            assert row[-1].endswith("†")
        assert dot is None or dot == pytest.approx(100 * rule.corrected.accuracy, abs=0.51)


def test_a_rare_level_and_an_identifier_are_not_shown(show):
    tab = show(samples.default().page)

    strata = rows(tab, "#categories table:has(caption)")[:3]

    assert samples.RARE_SITE not in tab.content()
    assert "P0000" not in tab.inner_text("main")
    assert sorted(row[-6] for row in strata[:2]) == ["598", "602 ‡"]
    assert strata[2] == ["Rarer levels", "<10", "Too few to show"]


def test_validations_give_their_verdicts_first_and_in_full(show):
    tab = show(samples.default().page)

    verdicts = re.findall(r"the easy category (held|did not hold|could not be judged)", tab.inner_text("#opening"))
    overall = [row for row in rows(tab, "#validations table:not(:has(caption))") if row[0] == "All subjects"]

    assert verdicts == ["held", "did not hold", "could not be judged"]
    assert [row[-1] for row in overall] == ["Holds", "Does not hold", "Not judged"]
    assert overall[2][2:4] == ["<10", "Too few to show"]


def test_a_numeric_outcome_has_a_tolerance_and_no_events(show):
    text = show(samples.numeric().page).inner_text("body")

    assert "within ±3" in text
    assert "drug = yes" in text
    assert not re.search("TPR|TNR|[Ee]vent", text)


def test_a_report_ends_with_what_a_methods_section_needs(show):
    methods = show(samples.default().page).inner_text("main > :last-child")

    for fact in ("5e" * 32, "casewise 1.2.3", "rs_1", "patient_id: It is an identifier", "Validation on north.csv"):
        assert fact in methods
    for setting in (r"Seed\s+0", r"model\.cutoff\s+0\.35", r"search\.generations\s+\d+", r'upload\.decimal\s+","'):
        assert re.search(setting, methods)


def test_a_models_report_has_its_formula_curves_and_stages(show):
    model, page = samples.formula()
    tab, summary = show(page), model.summary

    assert f"{summary.held_out.rmse:#.3g} RMSE" in tab.inner_text("#opening")
    assert " ".join(tab.locator("#formula td code").all_text_contents()) in summary.formula
    limits = re.search(r"clip\(.*sum.*, (\S+), (\S+)\)", tab.locator("#formula .equation").inner_text()).groups()
    assert tuple(map(float, limits)) == pytest.approx(model.formula.link.limits, rel=1e-3)
    assert set(tab.locator("#curves h3").all_inner_texts()) == {curve.title for curve in model.figures.curves}
    stages = rows(tab, "#accuracy figure:last-child")[: len(summary.stages)]
    assert [float(row[2]) for row in stages] == pytest.approx([stage.rmse for stage in summary.stages], rel=1e-3)
