"""The notice for a browser that is too old. A site's pages are tested with the site."""

from playwright.sync_api import expect

from support.old_browser import NOTICE, as_if_old


def test_only_an_old_browser_is_told_so_live_and_in_an_export(browser, server, exported_commands):
    urls = [server, f"{server}/scene/commands", exported_commands.as_uri()]
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        for url in urls:
            page.goto(url)
            expect(page.get_by_text(NOTICE)).to_be_hidden()
        for feature in ("light-dark(", ":has("):
            as_if_old(page, feature)
            for url in urls:
                page.goto(url)
                expect(page.get_by_text(NOTICE)).to_be_in_viewport(ratio=1)
