"""The head of a test cluster: on loopback, with no CPU and no API server."""

import signal
import sys
from unittest import mock

from ray._private.node import Node
from ray.cluster_utils import Cluster

if __name__ == "__main__":
    options = {"num_cpus": 0, "gcs_server_port": int(sys.argv[1]), "include_dashboard": False}
    # A lost node is noticed in seconds instead of half a minute.
    options["_system_config"] = {"health_check_period_ms": 1000, "health_check_initial_delay_ms": 0}
    with mock.patch.object(Node, "start_api_server"):
        cluster = Cluster(initialize_head=True, head_node_args=options)
    print("ready", flush=True)
    signal.pause()
