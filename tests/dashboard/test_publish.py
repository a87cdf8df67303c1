from unittest.mock import Mock

from streamlit.testing.v1 import AppTest

from ensviz.dashboard import publish
from ensviz.reports.origin import Origin
from ensviz.reports.site import Published, Site
from ensviz.reports.site.background import SiteBuilder
from ensviz.tables import ReadOptions, table_from_frame
from tests.reports.site.small import own_table
from tests.study.small import wait_until


def test_the_form_builds_what_was_chosen_and_says_when_that_has_changed(monkeypatch):
    builder = Mock(building=None, finished=None, problem="")
    builder.start = lambda site, _: setattr(builder, "finished", (site, Published({}, b"")))
    monkeypatch.setattr(publish, "builder", builder)
    app = AppTest.from_string("from ensviz.dashboard import publish\npublish.show()")
    app.session_state["upload"] = own_table()
    app.session_state["origin"] = Origin("ward.csv", ReadOptions())
    app.run(timeout=60).text_input[0].set_value("Week 9")
    app.multiselect[0].set_value(["shipping", "voting"])
    app.multiselect[1].set_value(["upload", "iris"]).run()
    assert "reveals" in app.info[0].value and not app.get("download_button")

    app.button[0].click().run()
    site, _ = builder.finished
    assert (site.title, site.lessons) == ("Week 9", ("voting", "shipping"))
    assert site.data == (own_table(), "iris")
    assert not any("other choices" in each.value for each in app.caption)
    assert len(app.number_input[0].set_value(5).run().get("download_button")) == 2
    assert any("other choices" in each.value for each in app.caption)


def test_a_build_that_fails_says_why():
    tiny = table_from_frame(own_table().X[:4].assign(y=["a", "b"] * 2), "tiny", target="y")
    builder = SiteBuilder()
    builder.start(Site(lessons=[], data=[tiny], shapes=[], paper=False), workers=1)
    wait_until(lambda: not builder.building)
    assert "Too few rows" in builder.problem and builder.finished is None
