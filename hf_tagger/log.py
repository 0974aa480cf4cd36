"""Progress and notes, which go to standard error through the `hf_tagger` logger."""

import logging
import sys


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # The stream is looked up each time, because notebooks and test runners replace it.
        print(record.getMessage(), file=sys.stderr, flush=True)


log = logging.getLogger("hf_tagger")
log.addHandler(_StandardError())
log.setLevel(log.level or logging.INFO)  # The user may have set it before this module was first needed.
log.propagate = False
