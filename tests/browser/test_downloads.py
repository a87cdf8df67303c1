import io
import pickle
import re

import cloudpickle
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import ensviz
from ensviz.experiment import Screen, View
from ensviz.experiment.viewing.summary import headline
from ensviz.reports.origin import Origin
from ensviz.reports.report import report
from ensviz.tables import ReadOptions, make_dataset, parse_table
from tests.browser.harness import serving, traces, wait_for_panel, wait_for_value
from tests.reports import hostile
from tests.reports.test_model_downloads import UNTIDY, dates, table, words

pytestmark = pytest.mark.browser


def save(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path()


def test_downloads_leave_the_charts_and_figures_are_white_in_the_dark(page):
    page.emulate_media(color_scheme="dark")
    # 33 members have 528 pairs, which the page draws with WebGL.
    page.goto("/?data=wine&members=33&methods=eigcons&fair=0")
    wait_for_panel(page, "standard", data="wine")
    chart = page.locator('[data-panel="standard"]')
    plot = chart.locator(".js-plotly-plot")
    assert plot.evaluate("plot => plot._fullLayout.font.color") == "#e8ebf0"

    svg = save(page, chart.get_by_role("button", name="as SVG")).read_text("utf-8")
    assert "<image" not in svg
    assert svg.count('class="point plotly-customdata"') == 528 + 45
    assert "fill: rgb(255, 255, 255); fill-opacity: 1" in re.search("<rect[^>]*>", svg)[0]
    assert "rgb(232, 235, 240)" not in svg
    with Image.open(save(page, chart.get_by_role("button", name="as PNG"))) as png:
        assert max(png.convert("RGBA").getcolors(2**24))[1] == (255, 255, 255, 255)

    page.get_by_role("tab", name="Downloads").click()
    plot.evaluate("plot => (plot.untouched = true)")
    pairs = save(page, page.get_by_role("button", name=re.compile(r"Pairs \(CSV\)")))
    assert len(pairs.read_text().splitlines()) == 1 + 528
    assert save(page, page.get_by_role("button", name="Model (skops)")).read_bytes()[:2] == b"PK"
    assert plot.evaluate("plot => plot.untouched")


def test_an_untidy_upload_gets_its_cautions_and_a_model_that_reads_it(page):
    pain = words(["None"], ["mild", ""], ["bad"])
    makers = {"pay ": UNTIDY["dollars"], "label": pain, "when": dates("%d %b %Y")}
    content = table(makers, 0).rename(columns={"kind": "class"}).to_csv(index=False).encode()
    page.goto("/data?members=10&methods=oo&fair=0&splits=one")
    wait_for_panel(page, "feature-0")
    file = {"name": "untidy.csv", "mimeType": "text/csv", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("120 rows, 3 features")).to_be_visible()
    page.get_by_role("button", name="Prune on this data").click()
    wait_for_panel(page, "curve", data="upload")
    page.get_by_role("tab", name="Downloads").click()
    expect(page.get_by_text("days since 1970")).to_be_visible()

    model = pickle.loads(save(page, page.get_by_role("button", name="scikit-learn")).read_bytes())
    wanted = pd.read_csv(save(page, page.get_by_role("button", name="Predictions (CSV)")))
    rows = pd.read_csv(io.BytesIO(content), keep_default_na=False)
    assert model.predict(rows).tolist() == wanted["prediction"].tolist()
    save(page, page.get_by_role("button", name="Model (ONNX)"))
    expect(page.get_by_text("label_")).to_be_visible()


def test_a_model_that_cannot_be_written_gives_its_reason_and_no_file(page, tmp_path):
    iris, saved = ensviz.load_dataset("iris"), []
    steps = FunctionTransformer(lambda rows: rows * 2), RandomForestClassifier(8, random_state=0)
    model = make_pipeline(*steps).fit(iris.X[::2], iris.y[::2])
    (tmp_path / "model.pkl").write_bytes(cloudpickle.dumps(model))
    iris.X.assign(kind=iris.y)[1::2].to_csv(tmp_path / "rows.csv", index=False)
    page.on("download", lambda download: saved.append(download))
    with serving("--data", tmp_path / "rows.csv", "--model", tmp_path / "model.pkl") as server:
        page.goto(server.url)
        page.get_by_role("tab", name="Downloads").click()
        page.get_by_role("button", name="Model (scikit-learn)").click()
        expect(page.get_by_text(re.compile("Nothing was written.*lambda"))).to_be_visible()
    assert saved == []


def test_the_report_works_from_a_file_with_no_request(page, tmp_path):
    origin = Origin("</script><img src=x>.csv", ReadOptions(votes=True))
    raw = parse_table(hostile.table(votes=True), hostile.NAME)
    settings = View.of(data="upload", methods=("eigcons", "cs-omp"), ratio=0.5, show="eigcons")
    result = Screen.run(settings, make_dataset(raw, origin.options))
    path = tmp_path / "report.html"
    path.write_bytes(report(result, origin))
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    page.goto(path.as_uri())
    wait_for_value(page, 2)
    page.get_by_role("slider", name="Keep").press("ArrowRight")
    wait_for_value(page, 3)
    wanted = headline(result, result.outcome("eigcons", 3))
    expect(page.locator(".ev-headline").first).to_have_text(wanted)
    assert len(traces(page, "standard")["kept"]["x"]) == 3
    expect(page.locator("h1")).to_contain_text(hostile.NAME.removesuffix(".csv"))
    expect(page.get_by_text(f"Read from {origin.file_name}")).to_be_visible()
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [path.as_uri()]
