"""Training in child processes, which are forked from a server that has done the slow imports."""

import json
import multiprocessing
import os
import socket
import sys

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    ["hf_tagger.training.preparing", "hf_tagger.cli.main", "transformers.models.bert.modeling_bert"]
)


def weights(folder):
    import torch
    from safetensors.torch import load_file

    decoder = json.loads((folder / "config.json").read_text())["hf_tagger"]["decoder_weights"]
    return load_file(folder / "model.safetensors") | {name: torch.tensor(value) for name, value in decoder.items()}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _command(arguments, environment, log):
    import signal

    import torch

    from hf_tagger.cli.main import main

    signal.signal(signal.SIGINT, signal.default_int_handler)
    torch.set_num_threads(1)
    os.environ.update(environment)
    sys.stdout = sys.stderr = log.open("a", buffering=1)
    main(arguments)


def start(arguments, log, processes=1):
    """The processes of `hf-tagger ARGUMENTS`, set up as a launcher would. All that they print goes to `log`."""
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": 1}
    children = []
    for rank in range(processes):
        own = {**shared, "RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": processes, "LOCAL_WORLD_SIZE": processes}
        environment = {key: str(value) for key, value in own.items() if processes > 1}
        children.append(
            _CONTEXT.Process(target=_command, args=(list(map(str, arguments)), environment, log), daemon=True)
        )
        children[-1].start()
    return children


def finish(children):
    """Their exit codes."""
    for child in children:
        child.join(120)
        child.kill()
    return [child.exitcode for child in children]
