import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import workloads

SURVEY = Path(__file__).parents[2] / "examples/survey.csv"


def test_the_key_is_asked_for_and_an_example_runs_by_keyboard(page, deploy):
    api = deploy(api_keys="owner:sesame", workers=1).start().api
    page.goto(str(api.base_url))
    expect(page.get_by_role("textbox", name="API key")).to_be_focused()
    page.keyboard.type("wrong\n")
    expect(page.get_by_role("alert")).to_have_text("That key was not accepted.")
    page.keyboard.type("sesame\n")
    expect(page.get_by_role("heading", name="No fits yet")).to_be_visible()
    page.get_by_role("link", name="Fit your own data").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="root rot", exact=True)).to_contain_text("hidden")
    page.get_by_label("File to download").select_option("BIF")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").press("Enter")
    assert download.value.suggested_filename == "Greenhouse diagnosis.bif"
    assert "probability" in download.value.path().read_text()
    page.get_by_role("button", name="Forget key").click()
    expect(page.get_by_role("dialog")).to_be_visible()


@pytest.mark.parametrize("example", ["Commuter survey", "Orchard harvest"])
def test_a_mixture_example_finds_the_three_classes_it_was_drawn_from(page, example):
    page.goto("/#/new")
    page.get_by_role("button", name=example).click()
    expect(page.locator("tr.chosen th")).to_have_text("3 best")


def test_the_list_pages_filters_and_keeps_up(page, api):
    for number in range(51):
        api.submit(workloads.tiny(name=f"listed {number}"))
    page.goto("/")
    names = page.locator(".fits tbody th")
    expect(names.first).to_have_text("listed 50")
    page.get_by_role("button", name="Older").click()
    expect(names.first).to_have_text("listed 0")
    page.get_by_label("Status").select_option("running")
    api.submit(workloads.endless() | {"name": "latecomer"})
    expect(names).to_have_text(["latecomer"])


def test_a_mixture_is_fitted_to_the_columns_picked(page, api):
    page.goto("/#/new")
    page.get_by_label("Data file").set_input_files(SURVEY)
    page.get_by_role("radio", name="Mixture").check()
    page.get_by_label("Use of donates").select_option("Leave out")
    expect(page.get_by_text("5 categorical, 0 continuous, 1 left out")).to_be_visible()
    page.get_by_label("Most classes").fill("2")
    page.get_by_label("Restarts").fill("3")
    page.get_by_role("button", name="Start the fit").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("survey.csv")
    result, _ = api.outcome(page.url.rpartition("/")[2])
    assert (result["data"]["ignored_columns"], len(result["restarts"])) == (["donates"], 2 * 3)


def test_k_means_takes_the_numeric_columns(page, api, tmp_path):
    (tmp_path / "points.csv").write_text("name,x\n,cm\na,0\nb,2\nc,10\nd,12\n")
    page.goto("/#/new")
    page.get_by_role("radio", name="K-means").check()
    page.get_by_text("Misread?").click()
    page.get_by_label("Data line").fill("3")
    page.get_by_label("Data file").set_input_files(tmp_path / "points.csv")
    expect(page.get_by_text("1 used, 1 left out")).to_be_visible()
    page.get_by_label("Clusters").fill("2")
    page.get_by_role("button", name="Start the fit").click()
    expect(page.get_by_role("region", name="Centers")).to_be_visible()
    result, _ = api.outcome(page.url.rpartition("/")[2])
    assert sorted(result["model"]["centers"]) == [pytest.approx([1]), pytest.approx([11])]


def test_a_network_file_needs_its_hidden_variables_ticked(page, api, tmp_path):
    fit_id = api.submit(workloads.tiny())
    api.outcome(fit_id)
    (tmp_path / "lawn.xdsl").write_bytes(api.get(f"/fits/{fit_id}/model?format=xdsl").content)
    (tmp_path / "lawn.csv").write_text("grass,n\nwet,3\ndry,5\n")
    (tmp_path / "empty.csv").touch()
    page.goto("/#/new")
    page.get_by_label("Data file").set_input_files(tmp_path / "empty.csv")
    expect(page.get_by_role("alert")).to_contain_text("Invalid data")
    page.get_by_label("Data file").set_input_files(tmp_path / "lawn.csv")
    page.get_by_label("Network file").set_input_files(tmp_path / "lawn.xdsl")
    page.get_by_label("Row weights").select_option("n")
    expect(page.get_by_role("checkbox", name="rain")).not_to_be_checked()
    page.get_by_role("button", name="Start the fit").click()
    expect(page.get_by_role("alert")).to_contain_text(re.compile("Missing column.*'rain'"))
    page.get_by_role("checkbox", name="rain").check()
    page.get_by_role("button", name="Start the fit").click()
    expect(page.locator(".node.unobserved text")).to_have_text("rain")
    expect(page.locator(".figures")).to_contain_text("total weight 8")


def test_an_earlier_upload_can_be_chosen_and_deleted(page, api):
    dataset_id = api.post("/datasets", content="a,b\nx,y\n").json()["id"]
    page.goto("/#/new")
    page.get_by_label("Earlier uploads").select_option(dataset_id)
    expect(page.get_by_text("1 row, 2 columns")).to_be_visible()
    page.get_by_role("button", name="Delete upload").click()
    expect(page.get_by_text("Drop a data file")).to_be_visible()
    assert api.get(f"/datasets/{dataset_id}").status_code == 404


def test_the_api_browser_works_offline(page):
    policy = page.goto("/docs").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    page.get_by_text("/healthz", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"status": "ok"')
