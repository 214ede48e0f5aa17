"""Where the indexes of long files are kept from one start to the next."""

import os
import sys
from pathlib import Path


def index_folder() -> Path | None:
    """A site has none, as its files are in memory."""
    if sys.platform == "emscripten":
        return None
    from platformdirs import user_cache_path  # which a site lacks

    return Path(os.environ.get("ECSTEP_INDEXES") or user_cache_path("ecstep") / "indexes")
