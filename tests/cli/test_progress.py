from ensviz.cli.progress import Bar


def test_quick_work_leaves_in_a_log_only_the_lines_that_were_asked_for(capfd):
    with Bar() as bar:
        bar.show("half", 1, 2)
        bar.show("all", 2, 2, always_log=True)
    assert capfd.readouterr().err == "all\n"
