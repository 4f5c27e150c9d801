"""An edit draws only the stretch of the timeline that it changes."""

DRAWN = "['lanes', 'overview-lanes'].map((id) => document.getElementById(id).toDataURL()).join()"
PICTURE = f"() => new Promise((done) => requestAnimationFrame(() => done({DRAWN})))"


def test_what_edits_leave_on_the_timeline_is_what_a_whole_paint_gives(editor):
    page, size, seen = editor.page, editor.page.viewport_size, set()
    for keys in (
        ["ArrowDown", "s", "Shift+ArrowRight", "s"],
        ["i", "ArrowRight", "o", "Delete"],
        ["Escape", "End", "c"],
    ):
        for key in keys:
            editor.press(key)
            edited = page.evaluate(PICTURE)
        for width in (size["width"] - 40, size["width"]):
            before = page.evaluate(PICTURE)
            page.set_viewport_size({**size, "width": width})
            page.wait_for_function(f"(before) => {DRAWN} !== before", arg=before)
        assert page.evaluate(PICTURE) == edited
        seen.add(edited)
    assert len(seen) == 3
