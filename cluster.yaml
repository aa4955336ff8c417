# A Ray cluster on AWS. Create the stack in cluster/access.yaml first; docs/cluster.md has the steps.
cluster_name: orchestrate
max_workers: 8
upscaling_speed: 10.0
idle_timeout_minutes: 3

provider:
  type: aws
  region: us-west-2
  # Terminate nodes on `ray down`. Stopped ones would go on costing money for their disks.
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    # The head only runs the driver, so a small machine will do.
    resources: {CPU: 0}
    node_config:
      InstanceType: m6a.large
      IamInstanceProfile: {Name: orchestrate-head}
      # Put the stack's SecurityGroupId here; until then `ray up` refuses. Given only a name, Ray
      # may look in another VPC, and then makes a group with SSH open to the world.
      SecurityGroupIds: &group [sg-FROM-THE-STACK]
      ImageId: &image resolve:ssm:/aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id
      MetadataOptions: &metadata {HttpTokens: required}
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 30, VolumeType: gp3, Encrypted: true, DeleteOnTermination: true}
  worker:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 16}
    node_config:
      InstanceType: c6a.4xlarge
      InstanceMarketOptions: {MarketType: spot}
      IamInstanceProfile: {Name: orchestrate-worker}
      SecurityGroupIds: *group
      ImageId: *image
      MetadataOptions: *metadata
      BlockDeviceMappings: *disk

# Run `ray up` from the project's root. Only what it takes to install the project is sent.
file_mounts:
  ~/project/pyproject.toml: pyproject.toml
  ~/project/constraints.txt: constraints.txt
  ~/project/README.md: README.md
  ~/project/cluster: cluster
  ~/project/envs: envs
  ~/project/orchestrator: orchestrator
  ~/project/pipelines: pipelines
  ~/project/rllib_models: rllib_models
rsync_exclude: ["**/__pycache__"]

setup_commands:
  - bash ~/project/cluster/setup.sh
head_setup_commands: []
worker_setup_commands: []

# `ray up` sends your token, ~/.ray/auth_token, to every node.
head_start_ray_commands:
  - >-
    . ~/.orchestrate-env && ulimit -n 65536 &&
    (ray status >/dev/null 2>&1 ||
    ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml)
worker_start_ray_commands:
  - >-
    . ~/.orchestrate-env && ulimit -n 65536 &&
    ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
