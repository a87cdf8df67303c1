from streamlit.testing.v1 import AppTest

from ensviz.dashboard import publish
from ensviz.reports.origin import Origin
from ensviz.reports.site import Published
from ensviz.tables import ReadOptions
from tests.reports.site.small import own_table


def test_the_form_builds_what_was_chosen_and_withdraws_it_when_that_changes(monkeypatch):
    built = []
    monkeypatch.setattr(publish, "build", lambda site, _: built.append(site) or Published({}, b""))
    app = AppTest.from_string("from ensviz.dashboard import publish\npublish.show()")
    app.session_state["upload"] = own_table()
    app.session_state["origin"] = Origin("ward.csv", ReadOptions())
    app.run(timeout=60).text_input[0].set_value("Week 9")
    app.multiselect[0].set_value(["shipping", "voting"])
    app.multiselect[1].set_value(["upload", "iris"]).run()
    assert "reveals" in app.info[0].value and not app.get("download_button")

    app.button[0].click().run()
    (site,) = built
    assert (site.title, site.lessons) == ("Week 9", ("voting", "shipping"))
    assert site.data == (own_table(), "iris")
    assert len(app.run().get("download_button")) == 2
    assert not app.number_input[0].set_value(5).run().get("download_button")
