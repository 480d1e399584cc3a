import json
import re

from playwright.sync_api import expect

from tests.support import workloads

WINNER_PIXELS = """canvas => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((red, at) => at % 4 == 0 && red == 0xa8 && data[at + 1] == 0x5c && data[at + 2] == 0).length;
}"""


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def test_a_result_shows_the_services_numbers(page, api, show):
    request = workloads.latent_classes(rows=300, items=4, restarts=4, bootstrap=20)
    request["model"]["variables"][0]["cardinality"] = [1, 2, 3]
    request["model"]["variables"][1]["states"] = ["2", "0", "1"]  # JavaScript sorts such keys
    fit_id = show(request)
    result, _ = api.outcome(fit_id)
    expect(page.locator(".figures")).to_contain_text(f"−{-result['loglik']:,.2f}")
    expect(page.locator(".legend")).to_contain_text(f"Winner: restart {result['best_restart']},")
    assert region(page, "Log-likelihood").locator("canvas").evaluate(WINNER_PIXELS) > 50
    row = api.read(f"/fits/{fit_id}/cpts")["cpts"][1]["rows"][0]
    cells = ["{:.3f}{:.3f} to {:.3f}".format(row["probabilities"][s], *row["intervals"][s]) for s in "201"]
    expect(region(page, "item0").locator("tbody tr").first.locator("td[style]")).to_have_text(cells)
    expect(page.locator(".node.unobserved text")).to_have_text(["class"])
    expect(page.locator(".diagram > svg > path")).to_have_count(4)

    page.get_by_role("link", name="Show size 3").click()
    third = api.read(f"/fits/{fit_id}/result?candidate=3")
    shares = [re.compile(f"{share:.1%} of cases") for share in third["model"]["variables"][0]["cpt"][0]]
    expect(region(page, "Class profiles").locator("thead small")).to_have_text(shares)
    expect(page.locator("main")).to_contain_text(third["notices"][0]["message"])
    page.get_by_label("File to download").select_option("Model (JSON)")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert json.loads(download.value.path().read_text()) == third["model"]
    page.get_by_label("File to download").select_option("Tables (CSV)")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    tables = api.get(f"/fits/{fit_id}/cpts?candidate=3", headers={"Accept": "text/csv"})
    assert download.value.path().read_bytes() == tables.content


def test_a_running_fit_is_followed_and_stopped(page, api, show):
    fit_id = show(workloads.endless())
    expect(page.locator(".legend")).to_contain_text("Leading: restart")
    expect(page.locator(".figures")).not_to_have_text(page.locator(".figures").text_content())
    page.get_by_role("button", name="Stop and keep the best").click()
    expect(region(page, "Tables")).to_be_visible()
    assert api.read(f"/fits/{fit_id}/result")["stop_reason"] == "stopped"


def test_a_fit_is_cancelled_and_deleted(page, api, show):
    fit_id = show(workloads.endless())
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("kept no model")).to_be_visible()
    page.get_by_role("button", name="Delete").click()
    expect(page).to_have_url(re.compile("#/$"))
    page.goto(f"/#/fits/{fit_id}")
    expect(page.get_by_role("alert")).to_contain_text("Not found")


def test_the_page_outlasts_a_lost_connection_and_asks_before_a_long_trace(page, api):
    job = api.ended(api.submit(workloads.tiny()))
    job["progress"]["iterations"] = 5_000_000
    page.route(f"**/fits/{job['id']}", lambda route: route.fulfill(json=job))
    page.route(f"**/fits/{job['id']}", lambda route: route.abort(), times=1)
    page.goto(f"/#/fits/{job['id']}")
    expect(page.get_by_text("The service is not answering")).to_be_visible()
    page.get_by_role("button", name="Load the long trace").click()
    expect(page.locator(".legend")).to_contain_text("Winner")
    expect(page.get_by_text("The service is not answering")).to_be_hidden()


def test_a_failed_fit_says_why(page, api, show):
    job = api.ended(show(workloads.entangled(causes=12, states=10)))
    expect(page.get_by_role("alert")).to_contain_text(job["error"]["detail"])


def test_k_means_shows_its_centers(page, show):
    data = {"columns": ["x"], "rows": [[0], [1], [2], [10], [11]]}
    show({"model": {"type": "kmeans", "clusters": 2, "columns": ["x"]}, "data": data})
    expect(region(page, "Centers").locator("td")).to_have_text(["1", "3", "10.5", "2"])


def test_names_stay_text_and_fit_a_phone(page, show):
    markup, long = "<img src=x onerror=alert(1)>", "w" * 300
    variables = [{"name": "__proto__"}, *({"name": name, "parents": ["__proto__"]} for name in (markup, long))]
    data = {"columns": ["__proto__", markup, long], "rows": [["constructor", "<b>", long], ["__proto__", "a", "b"]]}
    page.set_viewport_size({"width": 360, "height": 700})
    show({"name": markup + long, "model": {"variables": variables}, "data": data})
    expect(region(page, markup).locator("tbody th")).to_have_text(["__proto__", "constructor"])
    expect(page.locator(".node")).to_have_count(3)
    for address, view in ((page.url, ".node"), ("/#/", ".fits"), ("/#/new", "main form")):
        page.goto(address)
        expect(page.locator(view).first).to_be_visible()
        assert page.locator("main img, main b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_large_network_is_shown_a_part_at_a_time(page, show):
    show(workloads.wide_network(700))
    expect(page.locator(".tables > section")).to_have_count(18)
    expect(page.locator(".node")).to_have_count(14)
    page.get_by_label("Find a variable").fill("v650")
    expect(page.locator(".node.selected text")).to_have_text("v650")
    page.get_by_role("button", name="v324", exact=True).press("Enter")
    expect(page.locator(".tables h3")).to_have_text([re.compile("^v324 given")])
    page.get_by_label("All 700").check()
    expect(page.locator(".node")).to_have_count(700)


def test_a_thousand_restarts_are_drawn(page, show):
    show(workloads.counted(5, restarts=1000, rows=50))
    expect(page.locator(".legend")).to_contain_text(re.compile("Winner.*999 other restarts"))
