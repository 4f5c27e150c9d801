"""Adding, ordering and defining labels, and their examples."""

from playwright.sync_api import expect

from annotations import readings
from annotations.models import Example, Project, User
from annotations.taxonomy.editing import define, rename
from annotations.taxonomy.lookup import Taxonomy
from indexer.cases.deletion import delete_case
from indexer.library.label_table import LabelTable
from tests.factories import api_client, edit, make_case, make_member, make_project
from tests.indexer.editor.driver import IDLE, INSERTION, STITCHING, Editor


def listed(project):
    return list(map(str, Taxonomy(project).ordered))


def test_adding_is_previewed_and_adds_nothing_twice(scopeline, tmp_path):
    project = make_project("P", paths=[("1. Setup", "Scope"), ("Old",), ("ClippingCutting",)])
    rename(project, "Old", "Pause")
    define(project, "Pause", {"meaning": "Ours"}, {})
    before, file = listed(project), tmp_path / "labels.csv"
    file.write_text("Phase,Task,Definition\n1. Setup,,First\n,scope,\n,Site,\nOld,,Theirs\n,,\nsetup,Site,\n")
    preview = scopeline("labels", file, "--dry-run")
    assert (listed(project), project.definitions.count()) == (before, 1)
    assert scopeline("labels", file).strip() in preview
    assert "does not take “Theirs”" in preview
    assert listed(project) == ["1. Setup.Scope", "1. Setup.Site", "Pause", "ClippingCutting"]
    assert dict(project.definitions.values_list("key", "meaning")) == {"1.setup": "First", "pause": "Ours"}
    assert "0 new, 3 there already" in scopeline("labels", file)
    assert "6 new, 1 there already" in scopeline("labels", "--taxonomy=cholecystectomy")
    assert scopeline("labels").startswith("1. Setup\n    Scope\n    Site\nPause\n")


def test_order_is_only_for_people(db):
    project = make_project()
    admin = api_client(make_member(project, "admin"))

    def move(path, side, beside):
        return admin.post(f"/api/projects/{project.pk}/labels/move/", {"path": path, "side": side, "beside": beside})

    def meanings():
        taxonomy = Taxonomy(project)
        return list(taxonomy.labels), taxonomy.colours, [LabelTable(taxonomy).legend(level) for level in range(3)]

    before = meanings()
    for _ in range(2):
        move("Closure", "before", "Setup")
        assert move(INSERTION, "after", IDLE).status_code == 200
    assert listed(project)[:3] == [STITCHING, IDLE, INSERTION]
    assert meanings() == before
    assert list(meanings()[2][0]) == ["Closure", "Setup", "Dissection"]
    assert "same parent" in move(IDLE, "before", "Closure").data["detail"]
    rename(project, STITCHING, "Dissection.Suturing.Stitching")
    assert (listed(project)[0], listed(project)[-1]) == (IDLE, "Dissection.Suturing.Stitching")


def test_definitions_follow_their_labels_and_examples_their_cases(db):
    project, other = make_project(), make_project(paths=[])
    user, case, stranger = make_member(project, "admin"), make_case(project), make_member(other, "admin")
    admin, url = api_client(user), f"/api/projects/{project.pk}/definitions/"

    def shown(client=admin, url=url):
        return {".".join(each["path"]): (each["meaning"], each["example"]) for each in client.get(url).data}

    for name, text in {"Setup": "Start", IDLE: "Still", INSERTION: "In"}.items():
        admin.patch(url, {"path": name, "meaning": text})
    assert admin.patch(url, {"path": IDLE, "meaning": "Mine", "was": {"meaning": ""}}).status_code == 409
    clip, example = {"path": IDLE, "start": 70, "end": 75}, {"case": case.pk, "start_us": 70e6, "end_us": 75e6}
    assert admin.put(f"/api/cases/{case.pk}/example/", clip).status_code == 204
    rename(project, IDLE, INSERTION, merge=True)
    rename(project, "Setup", "Begin")
    merged = "Begin.Scope.Scope Insertion"
    assert shown() == {"Begin": ("Start", None), merged: ("In\n\nStill", example)}

    copy = f"/api/projects/{other.pk}/labels/import/", {"project": project.pk}
    assert api_client(stranger).post(*copy).status_code == 404
    root = api_client(User.objects.create_superuser("root"))
    made = Project.objects.get(pk=root.post("/api/projects/", {"name": "N", "copy_labels_from": project.pk}).data["id"])
    assert listed(made) == listed(project)
    assert shown(root, f"/api/projects/{made.pk}/definitions/")[merged] == ("In\n\nStill", None)

    readings.start(case, user, [make_member(project), make_member(project)])
    assert shown()[merged][1] is None
    assert "read blind" in admin.put(f"/api/cases/{case.pk}/example/", clip | {"path": merged}).data["detail"]
    delete_case(case, user, case.name)
    assert (Example.objects.count(), shown()[merged][0]) == (0, "In\n\nStill")


def test_an_admin_builds_a_taxonomy_that_the_picker_explains(sign_in):
    project = make_project(paths=[])
    admin, case = make_member(project, "admin"), make_case(project, durations=[2], video=True)
    page = sign_in(admin)
    page.goto(f"/projects/{project.pk}/taxonomy/")
    page.get_by_label("One on each line").fill("Our phases\n1. Setup\n\t- Scope\n\t- Site\n2. Cut\n3. <b>Close")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("list", name="New labels").get_by_role("listitem")).to_have_count(4)
    assert listed(project) == []
    page.get_by_role("button", name="Add 4 labels").click()
    names = page.locator("#labels tbody a")
    page.get_by_label("Move <b>Close up").focus()
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(names).to_have_text(["<b>Close", "Setup", "Scope", "Site", "Cut"])
    page.get_by_role("rowheader", name="Close").drag_to(page.get_by_role("rowheader", name="Site"))
    expect(names).to_have_text(["Setup", "Scope", "Site", "<b>Close", "Cut"])

    edit(case, admin, [(0, 2, "Cut")])
    page.goto(f"/cases/{case.pk}/clip/?start=0&end=1")
    page.get_by_role("button", name="Use as the example").click()
    expect(page.get_by_role("status").filter(has_text="Annotators now see")).to_be_visible()
    page.goto(f"/projects/{project.pk}/definition/?label=Cut")
    page.get_by_label("Starts").fill("The hook <i>touches")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()

    Editor(page, case).press("Enter")
    page.get_by_role("combobox", name="Find a label").fill("cut")
    expect(page.locator("#picker-meaning")).to_contain_text("Starts: The hook <i>touches")
    page.get_by_role("button", name="Play the example").click()
    expect(page.locator("#picker-meaning canvas.on-show")).to_have_count(1)
