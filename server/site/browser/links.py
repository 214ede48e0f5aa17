"""Turn the server's addresses into those of a site, which may lie under any path."""

import re

FROM_SCENE = "../../"  # every scene's page lies equally deep

_SERVER_ONLY = re.compile(r'<a href="/(?:lab|export|join|votes\.csv)\b[^>]*>(.*?)</a>', re.DOTALL)
_TO_SCENE = re.compile(r'<a ([^<>]*?)href="/scene/([^"?#/]+)(?:\?([^"#]*))?[^"]*"')
_TO_START = re.compile(r'<a ([^<>]*?)href="/(#[^"]*)?"')


def relinked(html: str, root: str = FROM_SCENE) -> str:
    """Text is escaped in `html`, so it never looks like a link."""
    if 'href="/' not in html:
        return html
    html = _SERVER_ONLY.sub(r"\1", html)
    html = _TO_START.sub(lambda link: f'<a {link[1]}href="{root or "./"}{link[2] or ""}"', html)

    def to_scene(link: re.Match[str]) -> str:
        view = f"#{link[3]}" if link[3] else ""
        return f'<a {link[1]}href="{root}scene/{link[2]}/{view}"'

    return _TO_SCENE.sub(to_scene, html)
