"""The programs of `chain`, compiled by numba. Loading them takes half a second, and some seconds the first time."""

from typing import Any

from numba import njit
from numba.extending import register_jitable

from hf_tagger.decoding import chain

_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}


def _compiled(program: Any) -> Any:
    register_jitable(**_OPTIONS)(program)  # The others may then call it.
    try:
        return njit(program, cache=True, nogil=True, **_OPTIONS)
    except RuntimeError:  # There is no folder to cache it in, as in a read-only container.
        return njit(program, nogil=True, **_OPTIONS)


_compiled(chain.log_sum)
_compiled(chain.came_from)
forward = _compiled(chain.forward)
expectations = _compiled(chain.expectations)
best_paths = _compiled(chain.best_paths)
scored_spans = _compiled(chain.scored_spans)
