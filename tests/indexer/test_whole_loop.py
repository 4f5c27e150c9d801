"""A real site (web server, Celery workers, broker and database) used through a browser and the command line."""

import csv
from pathlib import Path

import pytest
from playwright.sync_api import expect

from indexer.demo.files import write_case
from tests.factories import PASSWORD

PATIENCE = 300_000


def once_the_job_ends(page, outcome):
    failure = page.get_by_role("row", name="Failed")
    outcome.or_(failure).first.wait_for(timeout=PATIENCE)
    assert failure.all_inner_texts() == []
    return outcome


def add_case(page, folder):
    page.get_by_role("link", name="Add case").click()
    page.locator("[type=file]").set_input_files(sorted(folder.iterdir()))
    page.get_by_label("Case name").fill(folder.name)
    page.get_by_role("button", name="Upload").click()
    if (folder / "export.json").exists():
        once_the_job_ends(page, page.get_by_role("button", name="Import 1 case")).click()
    once_the_job_ends(page, page.get_by_role("heading", name=f"{folder.name} created"))


@pytest.mark.parametrize("site", ["embedded"], indirect=True)  # test_separate_machines.py walks through the other
def test_from_an_empty_site_to_an_exported_correction(open_page, site, tmp_path):
    page = open_page(site.url)
    page.goto(site.setup_link)
    page.get_by_label("Username").fill("admin")
    for field in ("password1", "password2"):
        page.locator(f"[name={field}]").fill(PASSWORD)
    page.get_by_role("button", name="Create admin").click()
    page.get_by_label("Name").fill("TEMS")
    page.get_by_label("Taxonomy").select_option("tems")
    page.get_by_role("button", name="Create project").click()
    page.get_by_role("link", name="Admin", exact=True).click()
    page.get_by_role("link", name="Members and settings").click()
    page.get_by_label("Sampling interval").select_option("2 s")
    page.get_by_role("button", name="Save settings").click()
    expect(page.get_by_text("Saved.")).to_be_visible()

    write_case(tmp_path / "taught", seed=1, labelled=True)
    add_case(page, tmp_path / "taught")
    page.get_by_role("button", name="Retrain").click()
    once_the_job_ends(page, page.get_by_text("Model 1 learned from 1 case"))

    write_case(tmp_path / "new", seed=2, labelled=False)
    add_case(page, tmp_path / "new")
    once_the_job_ends(page, page.get_by_role("row", name="Pre-label: new").get_by_role("link", name="Open new")).click()

    expect(page.locator("#picture")).to_have_attribute("aria-busy", "false")
    page.keyboard.press("Enter")
    page.get_by_role("combobox", name="Find a label").fill("debris")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_have_text("In correction")
    page.reload()
    expect(page.locator("#target-label")).to_contain_text("Debris Wash")
    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV", exact=True).click()

    exported = site.run("export", "new", "--project=TEMS")
    assert exported == Path(download.value.path()).read_text()
    first, *rest = csv.DictReader(exported.splitlines())
    assert (first["label"], first["confidence"]) == ("Setup.Site.Debris Wash", "")
    assert len({row["part"] for row in rest}) == 2
    assert all(row["confidence"] for row in rest)
