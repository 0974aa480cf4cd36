"""Joining a Ray cluster, or starting one that keeps to this machine."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from hf_tagger.errors import TaggerError, first_line, missing_extra


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """The `ray` module, connected. Without an address, an instance is started on loopback, in a home of its own."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address is None:
        # Despite its name, this is what keeps Ray off the machine's other addresses, on any system.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    try:
        import ray
        import ray.data
    except ImportError:
        raise missing_extra("bulk needs Ray", "ray") from None
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    with tempfile.TemporaryDirectory() as home:
        try:
            if address is None:
                # Even with usage statistics off, Ray asks cloud metadata services where it runs, unless the home
                # folder has this file. So its processes get a home that does.
                Path(home, "ray_bootstrap_config.yaml").write_text("{}", encoding="utf-8")
                with patch.dict(os.environ, HOME=home):
                    ray.init("local", include_dashboard=False, **quiet)
            else:
                ray.init(address, **quiet)
        except (ConnectionError, ValueError, RuntimeError) as error:
            raise TaggerError(f"Ray cannot be reached at {address or 'this machine'}: {first_line(error)}") from None
        try:
            yield ray
        finally:
            ray.shutdown()
