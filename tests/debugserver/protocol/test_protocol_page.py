from scripts import protocol_page


def test_the_manual_lists_the_commands_as_they_are_declared():
    page = protocol_page.PAGE.read_text(encoding="utf-8")
    assert page == protocol_page.generate(), "Run `python -m scripts.protocol_page`."
