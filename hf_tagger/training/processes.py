"""What the processes of one run tell each other."""

import os
from typing import TypeVar

Value = TypeVar("Value")
_RANKS = ("RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK")


def is_first_process() -> bool:
    """Known from the launcher, before torch is imported."""
    if "PJRT_LOCAL_PROCESS_RANK" in os.environ:
        from torch_xla.runtime import global_ordinal

        return bool(global_ordinal() == 0)
    return next((os.environ[name] for name in _RANKS if name in os.environ), "0") == "0"


def from_all(value: Value) -> list[Value]:
    """Each process's value, in their order."""
    from accelerate import DistributedType, PartialState
    from accelerate.utils import gather_object

    state = PartialState()
    if state.num_processes == 1:
        return [value]
    if state.distributed_type == DistributedType.XLA:
        from torch_xla.core.xla_model import mesh_reduce

        return mesh_reduce("hf_tagger", value, list)
    return gather_object([value])
