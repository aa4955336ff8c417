"""cluster.yaml through Ray's own AWS provider, against moto on loopback."""

import copy
import json
import re

import boto3
import pytest
import yaml
from moto.server import ThreadedMotoServer
from ray.autoscaler._private.aws.node_provider import AWSNodeProvider
from ray.autoscaler._private.util import prepare_config, validate_config

from tests.support import ROOT, free_port


@pytest.fixture
def config(monkeypatch):
    monkeypatch.chdir(ROOT)
    return prepare_config(yaml.safe_load((ROOT / "cluster.yaml").read_text()))


@pytest.fixture
def account(monkeypatch, tmp_path):
    port = free_port()
    server = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    server.start()
    variables = {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b", "HOME": str(tmp_path)}
    for name, value in (variables | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}"}).items():
        monkeypatch.setenv(name, value)
    session = boto3.Session(region_name="us-west-2")
    monkeypatch.setattr(boto3, "DEFAULT_SESSION", session)
    parameters = {"BucketName": "my-runs", "SshFrom": "203.0.113.7/32"}
    session.client("cloudformation").create_stack(
        StackName="orchestrate",
        TemplateBody=json.dumps(yaml.safe_load((ROOT / "cluster" / "access.yaml").read_text())),
        Parameters=[{"ParameterKey": k, "ParameterValue": v} for k, v in parameters.items()],
        Capabilities=["CAPABILITY_NAMED_IAM"],
    )
    yield session
    server.stop()


def test_ray_validates_it_and_none_of_rays_unsafe_defaults_is_left(config):
    validate_config(config)
    commands = " ".join(c for name in config if name.endswith("_commands") for c in config[name])
    assert "--dashboard-host=127.0.0.1" in commands
    assert not [word for word in ("0.0.0.0", "ray-wheels", "ray stop") if word in commands]
    assert config["available_node_types"]["worker"]["min_workers"] == 0
    assert all((ROOT / source).exists() for source in config["file_mounts"].values())


def test_the_stack_refuses_to_open_ssh_to_the_world():
    stack = yaml.safe_load((ROOT / "cluster" / "access.yaml").read_text())
    allowed = re.compile(stack["Parameters"]["SshFrom"]["AllowedPattern"]).fullmatch
    assert allowed("203.0.113.7/32") and allowed("203.0.113.0/24")
    assert not allowed("0.0.0.0/0") and not allowed("128.0.0.0/1")


def granted(iam, profile):
    (role,) = iam.get_instance_profile(InstanceProfileName=profile)["InstanceProfile"]["Roles"]
    statements = []
    for policy in iam.list_attached_role_policies(RoleName=role["RoleName"])["AttachedPolicies"]:
        version = iam.get_policy_version(PolicyArn=policy["PolicyArn"], VersionId="v1")
        statements += version["PolicyVersion"]["Document"]["Statement"]
    return {
        action: statement["Resource"] for statement in statements for action in statement["Action"]
    }


def test_nodes_launch_with_their_profiles_behind_the_group_and_terminate(config, account):
    ec2, iam = account.resource("ec2"), account.client("iam")
    # Ray prefers the network of the public subnet whose zone sorts last, which this one now has.
    subnets = sorted(ec2.subnets.all(), key=lambda subnet: subnet.availability_zone)
    zone = subnets[-1].availability_zone
    subnets[-1].delete()
    other = ec2.create_vpc(CidrBlock="10.9.0.0/16")
    subnet = other.create_subnet(CidrBlock="10.9.0.0/24", AvailabilityZone=zone)
    ec2.meta.client.modify_subnet_attribute(SubnetId=subnet.id, MapPublicIpOnLaunch={"Value": True})
    groups = set(ec2.security_groups.all())
    with pytest.raises(AssertionError):
        AWSNodeProvider.bootstrap_config(config)

    (stack,) = account.client("cloudformation").describe_stacks()["Stacks"]
    text = (ROOT / "cluster.yaml").read_text()
    text = text.replace("sg-FROM-THE-STACK", stack["Outputs"][0]["OutputValue"])
    config = AWSNodeProvider.bootstrap_config(prepare_config(yaml.safe_load(text)))
    assert set(ec2.security_groups.all()) == groups
    provider = AWSNodeProvider(config["provider"], config["cluster_name"])
    nodes = {}
    for name, node_type in config["available_node_types"].items():
        (nodes[name],) = provider.create_node(
            copy.deepcopy(node_type["node_config"]), {"kind": name}, 1
        )
        instance = ec2.Instance(nodes[name])
        assert instance.iam_instance_profile["Arn"].endswith(f"/orchestrate-{name}")
        assert (instance.instance_lifecycle == "spot") == (name == "worker")
        (group,) = (ec2.SecurityGroup(group["GroupId"]) for group in instance.security_groups)
        rules = group.ip_permissions
        outside = [(rule.get("FromPort"), r["CidrIp"]) for rule in rules for r in rule["IpRanges"]]
        assert outside == [(22, "203.0.113.7/32")]
        assert [pair["GroupId"] for rule in rules for pair in rule["UserIdGroupPairs"]] == [
            group.id
        ]

    head, worker = granted(iam, "orchestrate-head"), granted(iam, "orchestrate-worker")
    assert set(worker.values()) == {"arn:aws:s3:::my-runs", "arn:aws:s3:::my-runs/*"}
    assert worker.keys() < head.keys()
    assert not [action for action in head if "*" in action]
    assert head["iam:PassRole"].endswith("role/orchestrate-worker")

    provider.terminate_nodes(list(nodes.values()))
    assert {ec2.Instance(node).state["Name"] for node in nodes.values()} == {"terminated"}
