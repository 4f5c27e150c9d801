"""Works the case page as a person does: with keys, the pointer and what is on screen."""

import re

from playwright.sync_api import expect

from tests.factories import spans_of

INSERTION = "Setup.Scope.Scope Insertion"
IDLE = "Setup.Scope.No Action"
MUCOSAL = "Dissection.Mucosal Dissection.Dissection"
BLEEDING = "Dissection.Mucosal Dissection.Bleeding"
SUBMUCOSAL = "Dissection.Submucosal Dissection.Dissection"
STITCHING = "Closure.Suturing.Stitching"

PRELABEL = [(0, 20, INSERTION), (20, 50, MUCOSAL), (50, 90, SUBMUCOSAL), (90, 120, STITCHING)]

# The part's tag and the frame's index, as `numbered_video` spells them in the picture on show.
READ_PICTURE = """() => {
    const canvas = new OffscreenCanvas(16, 3).getContext("2d");
    canvas.imageSmoothingEnabled = false;
    canvas.drawImage(document.querySelector("video.on-show"), 0, 0, 16, 3);
    const read = (row) => [...canvas.getImageData(0, row, 16, 1).data]
        .filter((_, index) => index % 4 === 0)
        .reduce((number, shade) => 2 * number + (shade > 128), 0);
    return [read(1), read(0)];
}"""


class Editor:
    def __init__(self, page, case, query=""):
        self.page, self.case = page, case
        self.notices = page.locator("#notices")
        self.segments = page.get_by_role("listbox", name="Segments").get_by_role("option")
        page.goto(f"/cases/{case.pk}/{query}")
        self.wait_for_picture()

    def wait_for_picture(self):
        expect(self.page.locator("#picture")).to_have_attribute("aria-busy", "false")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def decide(self, verb):
        """Submits or approves a case that has loose ends."""
        self.button(verb).click()
        self.button(f"{verb} anyway").click()

    def open_tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def go(self, seconds):
        tens, ones = divmod(seconds, 10)
        self.press("Home", *["Shift+ArrowRight"] * tens, *["ArrowRight"] * ones)

    def playhead(self):
        """In seconds, while paused."""
        return float(self.page.get_by_role("slider", name="Playhead").get_attribute("aria-valuenow"))

    def choose(self, text):
        """Picks a label in the open picker."""
        self.page.get_by_role("combobox", name="Find a label").fill(text)
        self.press("Enter")
        expect(self.page.locator("#picker")).to_be_hidden()

    def relabel(self, seconds, text):
        self.go(seconds)
        self.press("Enter")
        self.choose(text)

    def point(self, seconds, lane="Action"):
        """Where a moment is on a lane, while the whole case is in view."""
        tracks = self.page.locator("#tracks").bounding_box()
        row = self.page.locator("#gutter").get_by_role("button", name=lane).bounding_box()
        share = seconds * 1e6 / self.case.layout().duration_us
        return tracks["x"] + share * tracks["width"], row["y"] + row["height"] / 2

    def drag(self, start, end, lane="Action", release=True):
        self.page.mouse.move(*self.point(start, lane))
        self.page.mouse.down()
        self.page.mouse.move(*self.point(end, lane), steps=4)
        if release:
            self.page.mouse.up()

    def expect_state(self, text):
        expect(self.page.locator("#save-state")).to_have_text(text)

    def expect_status(self, text):
        expect(self.page.locator("#status")).to_have_text(re.compile(text, re.IGNORECASE))

    def expect_time(self, text):
        expect(self.page.locator("#timecode")).to_have_text(text)

    def expect_label(self, name):
        expect(self.page.locator("#target-label .name")).to_contain_text(name)

    def expect_frame(self, part, index):
        self.wait_for_picture()
        self.page.wait_for_function(f"(wanted) => String(({READ_PICTURE})()) === String(wanted)", arg=[part, index])

    def save(self):
        """Returns what the server then holds."""
        self.press("Control+s")
        self.expect_state("Saved")
        return stored(self.case)


def close_silently(page):
    """Closes a tab without the requests that it sends on leaving, which Playwright's routes end too early to stop."""
    page.evaluate("() => { window.fetch = () => new Promise(() => {}); }")
    page.close()


def stored(case):
    """The current revision in seconds of case time, with the pieces of a segment that crosses a join made whole."""
    joins = {offset / 1e6 for offset in case.layout().offsets.values()}
    spans = []
    for start, end, label in spans_of(case):
        if start in joins and spans and spans[-1][1:] == (start, label):
            start = spans.pop()[0]
        spans.append((start, end, label))
    return spans


def relabelled(changes):
    """`PRELABEL` with new labels for the segments that start at these times."""
    return [(start, end, changes.get(start, label)) for start, end, label in PRELABEL]
