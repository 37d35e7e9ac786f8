"""A private Ray cluster of two nodes on loopback, in a process of its own."""

import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import treadle as td


@contextmanager
def two_nodes(gpus_each):
    """The address, and the environment variables that a driver needs."""
    with tempfile.TemporaryDirectory(prefix="ray") as folder:  # socket paths must be short
        variables = {
            "PYTHONPATH": str(Path(td.__file__).parents[1]),
            "RAY_TMPDIR": folder,
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on Linux too, this keeps Ray on loopback
        }
        with subprocess.Popen(
            [sys.executable, __file__, str(gpus_each)],
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as server:
            address = server.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            yield address, variables
        assert server.returncode == 0


def serve_until_stdin_closes(gpus_each):
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    # Even with the dashboard and usage statistics off, this process would probe the clouds'
    # metadata addresses, and report that the statistics are off.
    assert Node.start_api_server
    Node.start_api_server = lambda *arguments, **options: None

    cluster = Cluster()
    node = {"num_cpus": 1, "num_gpus": gpus_each, "node_ip_address": "127.0.0.1"}
    try:
        cluster.add_node(**node, include_dashboard=False, no_monitor=True)
        cluster.add_node(**node)
        print(cluster.address, flush=True)
        sys.stdin.read()
    finally:
        cluster.shutdown()


if __name__ == "__main__":
    serve_until_stdin_closes(int(sys.argv[1]))
