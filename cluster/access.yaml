# A CloudFormation stack with all that cluster.yaml needs from an account: the bucket, the
# instance profiles with their policies, and the security group.
AWSTemplateFormatVersion: "2010-09-09"
Description: The bucket, instance profiles and security group of the orchestrate cluster

Parameters:
  BucketName:
    Type: String
    Description: A new bucket for the runs
  SshFrom:
    Type: String
    Description: The addresses that may reach the nodes by SSH, such as 203.0.113.7/32
    AllowedPattern: '(\d{1,3}\.){3}\d{1,3}/(1[6-9]|2\d|3[0-2])'
    ConstraintDescription: must be one address or a network no wider than /16

Outputs:
  SecurityGroupId:
    Description: For SecurityGroupIds in cluster.yaml
    Value: {"Fn::GetAtt": [SecurityGroup, GroupId]}

Resources:
  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: Retain
    Properties:
      BucketName: {Ref: BucketName}
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true

  SecurityGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupName: orchestrate
      GroupDescription: SSH from the researcher, and anything between the cluster's own nodes
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 22, ToPort: 22, CidrIp: {Ref: SshFrom}}
  BetweenNodes:
    Type: AWS::EC2::SecurityGroupIngress
    Properties:
      GroupId: {"Fn::GetAtt": [SecurityGroup, GroupId]}
      IpProtocol: "-1"
      SourceSecurityGroupId: {"Fn::GetAtt": [SecurityGroup, GroupId]}

  BucketAccess:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      ManagedPolicyName: orchestrate-bucket
      Roles: [{Ref: HeadRole}, {Ref: WorkerRole}]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["s3:ListBucket"]
            Resource: {"Fn::Sub": "arn:aws:s3:::${BucketName}"}
          - Effect: Allow
            Action: ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"]
            Resource: {"Fn::Sub": "arn:aws:s3:::${BucketName}/*"}

  Autoscaling:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      ManagedPolicyName: orchestrate-autoscaling
      Roles: [{Ref: HeadRole}]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: Look
            Effect: Allow
            Action:
              - ec2:DescribeImages
              - ec2:DescribeInstances
              - ec2:DescribeInstanceTypes
              - ec2:DescribeSecurityGroups
              - ec2:DescribeSubnets
              - ec2:DescribeVpcs
            Resource: "*"
          - Sid: LaunchOnlyThisClustersNodes
            Effect: Allow
            Action: ["ec2:RunInstances"]
            Resource: "arn:aws:ec2:*:*:instance/*"
            Condition: {StringEquals: {"aws:RequestTag/ray-cluster-name": orchestrate}}
          - Sid: UseWhatALaunchTakes
            Effect: Allow
            Action: ["ec2:RunInstances"]
            Resource:
              - arn:aws:ec2:*::image/*
              - arn:aws:ec2:*:*:key-pair/*
              - arn:aws:ec2:*:*:network-interface/*
              - arn:aws:ec2:*:*:security-group/*
              - arn:aws:ec2:*:*:spot-instances-request/*
              - arn:aws:ec2:*:*:subnet/*
              - arn:aws:ec2:*:*:volume/*
          - Sid: TagAtLaunch
            Effect: Allow
            Action: ["ec2:CreateTags"]
            Resource: "arn:aws:ec2:*:*:instance/*"
            Condition: {StringEquals: {"ec2:CreateAction": RunInstances}}
          - Sid: ManageOnlyThisClustersNodes
            Effect: Allow
            Action: ["ec2:CreateTags", "ec2:TerminateInstances"]
            Resource: "arn:aws:ec2:*:*:instance/*"
            Condition: {StringEquals: {"aws:ResourceTag/ray-cluster-name": orchestrate}}
          - Sid: FindTheImage
            Effect: Allow
            Action: ["ssm:GetParameters"]
            Resource: "arn:aws:ssm:*::parameter/aws/service/canonical/*"
          - Sid: GiveWorkersTheirRole
            Effect: Allow
            Action: ["iam:PassRole"]
            Resource: {"Fn::GetAtt": [WorkerRole, Arn]}
          - Sid: FirstSpotRequestOfAnAccount
            Effect: Allow
            Action: ["iam:CreateServiceLinkedRole"]
            Resource: "*"
            Condition: {StringEquals: {"iam:AWSServiceName": spot.amazonaws.com}}

  HeadRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: orchestrate-head
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ec2.amazonaws.com}}
  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: orchestrate-worker
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ec2.amazonaws.com}}
  HeadProfile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      InstanceProfileName: orchestrate-head
      Roles: [{Ref: HeadRole}]
  WorkerProfile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      InstanceProfileName: orchestrate-worker
      Roles: [{Ref: WorkerRole}]
