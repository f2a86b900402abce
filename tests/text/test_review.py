import shutil
from pathlib import Path

import printing
from drawing import contents
from playwright.sync_api import expect
from printing import QUICK
from reviewing import reviewing

import keenlens
from keenlens.datasets.text import read_lines
from keenlens.tasks.text.review import review
from keenlens.tasks.text.study import study_lines

TEXTS = printing.texts(22, 21)


def typed(source):
    return [(line.text, line.action) for line in read_lines(Path(source)).lines if line.action]


def test_a_scan_is_typed_line_by_line_and_train_reads_the_result(page):
    Path("scans").mkdir()
    printing.page([TEXTS], 2).save("scans/one.pdf")
    with reviewing("scans") as address:
        page.goto(address)
        for first, texts in ((1, TEXTS[:20]), (21, ["<b>é 007"])):
            expect(page.locator("#place")).to_contain_text(f"{first} to")
            for text in texts:
                page.keyboard.insert_text(text)
                page.keyboard.press("Enter")
        page.get_by_role("button", name="é").click()
        page.get_by_role("button", name="Finish").click()
        expect(page.locator("#title")).to_have_text("Every decision is saved")
    assert typed("scans") == [(text, "label") for text in (*TEXTS[:20], "<b>é 007", "é")]
    assert keenlens.train("scans", settings=QUICK).inputs.used == 22


def test_a_model_types_ahead_and_its_own_guesses_are_not_scored(page, reader):
    Path("new").mkdir()
    for number, text in enumerate(["HEAT", "AXE", "1470"]):
        printing.line(text).save(f"new/{number}.png")
    with reviewing("new", "--model", reader.folder) as address:
        page.goto(address)
        expect(page.locator("#lines input").nth(1)).to_have_value("AXE")
        page.keyboard.press("Enter")
        page.keyboard.press("ArrowDown")
        page.get_by_role("button", name="Drop").nth(2).click()
        expect(page.locator("figure.off")).to_have_count(1)
    assert typed("new") == [("HEAT", "confirm"), (None, "drop")]
    assert study_lines(read_lines(Path("new"))).pool.proposed.all()


def test_lines_typed_on_a_scan_alone_count_in_its_folder_and_are_not_asked_again(reader):
    Path("scans").mkdir()
    printing.page([TEXTS[:6]]).save("scans/one.png")
    review(read_lines(Path("scans/one.png")), None, None).decide(2, TEXTS[2])
    desk = review(read_lines(Path("scans")), None, reader.folder)
    assert [card.queue for card in desk.cards] == ["unlabelled"] * 5 + ["labelled"]
    assert keenlens.evaluate(reader, "scans").scores["cer"].value < 0.1


def test_a_correction_changes_no_file_and_lapses_when_the_text_does(printed, tmp_path):
    folder = shutil.copytree(printed / "test", tmp_path / "set")
    before, desk = contents(folder), review(read_lines(folder), None, None)
    desk.decide(0, "007")
    desk.decide(1, desk.cards[1].line.text)
    assert [action for _, action in typed(folder)] == ["label", "keep"]
    assert before.items() <= contents(folder).items()
    (folder / "000.gt.txt").write_text("mine")
    assert read_lines(folder).lines[0].text == "mine"
