"""The packages that a site is made of, each pinned by its version and the SHA-256 of its file.

Pyodide, `PYTHON_VERSION`, `WASM` and the wheels of numpy and msgspec must be upgraded together.
"""

from typing import NamedTuple

PYTHON_VERSION = "3.14"
WASM = "pyemscripten_2026_0_wasm32"


class NpmPackage(NamedTuple):
    name: str
    version: str
    sha256: str
    module: str = "dist/index.js"

    @property
    def requirement(self) -> str:
        return f"{self.name}@{self.version}"


class Wheel(NamedTuple):
    name: str
    version: str
    sha256: str
    platform: str = WASM

    @property
    def requirement(self) -> str:
        return f"{self.name}=={self.version}"


PYODIDE = NpmPackage(
    "pyodide", "314.0.8", "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb", "pyodide.mjs"
)

# The editor, and the sanitiser for what the engine renders.
PAGE_MODULES = (
    NpmPackage(
        "@codemirror/autocomplete",
        "6.20.4",
        "40b9657b137284426bcd829cdee7dc78a748337de997a12b10b5c725f67aa0d0",
    ),
    NpmPackage(
        "@codemirror/commands", "6.11.2", "0855ce82cd6ee087588705c11bded0d63ee205d23c9cd85167d4c3d1c953cc49"
    ),
    NpmPackage(
        "@codemirror/lang-python", "6.2.1", "022a075ece066c3015dce4fbddd4d8b6f597679e756d50e697ec16cd3e5b59ca"
    ),
    NpmPackage(
        "@codemirror/language", "6.13.1", "e711ec28da046f6c163e777c5466d8ac805ee9ef5f51c511e8729c6789be7f83"
    ),
    NpmPackage(
        "@codemirror/lint", "6.9.8", "637290fb6a6633a1a08f44c721afb75e0387d86c9b7c42d723a00a974811aae8"
    ),
    NpmPackage(
        "@codemirror/state", "6.7.6", "91d75acc955ceeaf86af9396c11cda7694fe6222aac8427fa033d89eff5ac839"
    ),
    NpmPackage(
        "@codemirror/streamparser",
        "6.0.0",
        "b4888c5ab40350e7a1747d765948a8fa45cfd127c479dd4cdef8097046efe14a",
    ),
    NpmPackage(
        "@codemirror/view", "6.44.3", "28156da2414e4b52cf3979aa6a08ca37185776db60b42e4b1b10c6a3f98637ab"
    ),
    NpmPackage(
        "crelt", "1.0.7", "3542299c0278fdc26aceb2b13d31bffbcb89d7367706bbc457130e3fd103c03e", "index.js"
    ),
    NpmPackage(
        "dompurify",
        "3.5.1",
        "a13c474a366d6541480de303d81602ee7c5c2f1f4f343e8ccb0cc004a4e9e7ca",
        "dist/purify.es.mjs",
    ),
    NpmPackage("@lezer/common", "1.5.7", "86538f2eddc95599553ee04b6d61eb757a144d35f97a981c945e71ba02befe2f"),
    NpmPackage(
        "@lezer/highlight", "1.2.5", "e349eec1ff4382439c1e6286ae937e0203a8349c5192e2e133863391775ac7ff"
    ),
    NpmPackage("@lezer/lr", "1.4.14", "9be3b175622c32d1c253317cfd37eface2e3d4e8f221e93b9c2d01a7c9fcd8cd"),
    NpmPackage("@lezer/python", "1.1.21", "dc77e3ac1c0d068f79b04be1290ae7650e74e99db4bf8affd707e9ca2d999df4"),
    NpmPackage(
        "@marijn/find-cluster-break",
        "1.0.4",
        "5d12b770b64d46632c84fcd18e1d4c09f195ed0f5dbc71f94a41f0af333eaeae",
        "src/index.js",
    ),
    NpmPackage(
        "style-mod",
        "4.1.5",
        "c4a44844213a141da55c51a2f81d701acdb9944465328b4a2a6b9626c6d9fc39",
        "src/style-mod.js",
    ),
    NpmPackage(
        "w3c-keyname", "2.2.8", "05d21484026d1f2dd842c843181e391e66d60f1d5dff292d562c3f40302dab36", "index.js"
    ),
)

WHEELS = (
    Wheel("jinja2", "3.1.6", "85ece4451f492d0c13c5dd7c13a64681a86afae63a5f347908daf103ce6d2f67"),
    Wheel("markdown-it-py", "4.4.0", "54aabf22be5c222fb6267aa11bed4c616658c7cee1ba0dc9bd87a1e3258395ad"),
    # It has no wheel for the browser, and works without its C part.
    Wheel(
        "markupsafe",
        "3.0.3",
        "457a69a9577064c05a97c41f4e65148652db078a3a509039e64d3467b9e7ef97",
        "manylinux2014_x86_64",
    ),
    Wheel("mdurl", "0.1.2", "84008a41e51615a49fc9966191ff91509e3c40b939176e643fd50a5c2196b8f8"),
    Wheel("msgspec", "0.23.0", "1836f50ad87e7c56600b648a1b75c3bbcce62835cb1f489435fc5fee8d068831"),
    Wheel("numpy", "2.6.0rc1", "e716de8a724cf127b8a0accf200d13cc1f985021dfa99894085ea60c16755da8"),
    Wheel("pygments", "2.21.1", "25abec17e464ad42ce80606a0f2f9d9097c59868e168ec41f28620c1d74f15e6"),
)
