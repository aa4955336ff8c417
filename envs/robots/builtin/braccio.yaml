# Arduino Braccio, from community measurements. Angles are the servos' own: 90 degrees is upright.
# The arm weighs 0.79 kg; its split over the links is an estimate, with 0.24 kg in the fixed base.
# The shapes are estimates of its outer sizes, with the gripper closed. No inertias are published.
colour: [0.95, 0.45, 0.1]
joint_colour: [0.95, 0.95, 0.95]
base_name: base_link
flange_name: wrist_roll_link
gripper_reach: 0.13
base_shapes:
  - {kind: box, size: [0.06, 0.06, 0.005], xyz: [0, 0, 0.005]}
gripper_shapes:
  - {kind: box, size: [0.03, 0.015, 0.05], xyz: [0, 0, 0.08]}
joints:
  - name: base_joint
    range: [0, 3.141593]
    speed: 5.2
    force: 1.2
    mass: 0.17
    radius: 0.022
    shapes:
      - {kind: box, size: [0.045, 0.045, 0.04], xyz: [0, 0, 0.052]}
  - name: shoulder_joint
    xyz: [0, -0.002, 0.072]
    rpy_deg: [-90, 0, 0]
    axis: [1, 0, 0]
    range: [0.261799, 2.879793]
    speed: 5.2
    force: 1.2
    mass: 0.12
    radius: 0.015
    shapes:
      - {kind: box, size: [0.03, 0.02, 0.0825], xyz: [0, 0, 0.0625]}
  - name: elbow_joint
    xyz: [0, 0, 0.125]
    rpy_deg: [-90, 0, 0]
    axis: [1, 0, 0]
    range: [0, 3.141593]
    speed: 5.2
    force: 1.2
    mass: 0.12
    radius: 0.014
    shapes:
      - {kind: box, size: [0.03, 0.02, 0.0825], xyz: [0, 0, 0.0625]}
  - name: wrist_pitch_joint
    xyz: [0, 0, 0.125]
    rpy_deg: [-90, 0, 0]
    axis: [1, 0, 0]
    range: [0, 3.141593]
    speed: 5.2
    force: 1.2
    mass: 0.07
    radius: 0.012
    outline: [[0, 0, 0], [0, 0, 0.04]]
    shapes:
      - {kind: box, size: [0.03, 0.02, 0.04], xyz: [0, 0, 0.02]}
  - name: wrist_roll_joint
    xyz: [0, 0, 0.06]
    rpy_deg: [0, 0, 90]
    axis: [0, 0, -1]
    range: [0, 3.141593]
    speed: 7.5
    force: 0.3
    mass: 0.07
    radius: 0.009
    outline: [[0, 0, -0.02], [0, 0, -0.009]]
    shapes:
      - {kind: box, size: [0.035, 0.02, 0.02], xyz: [0, 0, 0.02]}
flange: {}
