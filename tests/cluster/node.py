"""A node of a test cluster, on loopback: `head PORT`, with no CPU or API server, or `worker PORT`.

`ray start` will join a cluster only if it may also listen on the machine's outside address.
"""

import signal
import sys
from unittest import mock

from ray._private.node import Node
from ray._private.parameter import RayParams
from ray.cluster_utils import Cluster

if __name__ == "__main__":
    role, port = sys.argv[1:]
    if role == "head":
        options = {"num_cpus": 0, "gcs_server_port": int(port), "include_dashboard": False}
        # A lost node is noticed in seconds instead of half a minute.
        checks = {"health_check_period_ms": 1000, "health_check_initial_delay_ms": 0}
        with mock.patch.object(Node, "start_api_server"):
            node = Cluster(True, head_node_args=options | {"_system_config": checks})
    else:
        ports = {"min_worker_port": 0, "max_worker_port": 0, "dashboard_agent_listen_port": 0}
        sizes = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 10**8}
        place = {"gcs_address": f"127.0.0.1:{port}", "node_ip_address": "127.0.0.1"}
        node = Node(RayParams(**place, **ports, **sizes), head=False)
    print("ready", flush=True)
    signal.pause()
