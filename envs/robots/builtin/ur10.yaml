# Universal Robots UR10, from the maker's standard DH table, limits, masses and centres of mass.
# The tensors are solid cylinders'. The shapes enclose ROS-Industrial's collision meshes.
# The acceleration, 800 degrees/s², is assumed.
colour: [0.72, 0.74, 0.76]
joint_colour: [0.42, 0.64, 0.82]
base_name: base
flange_name: tool0
base_shapes:
  - {kind: box, size: [0.076, 0.084, 0.02], xyz: [0, 0.008, 0.019], rpy_deg: [0, 0, 180]}
joints:
  - name: shoulder_pan_joint
    range: [-6.283185, 6.283185]
    speed: 2.094395
    acceleration: 13.96
    force: 330
    mass: 7.1
    radius: 0.07
    inertia:
      centre: [0.021, -0.027, 0.1273]
      tensor: [0.0287, 0.0287, 0.02, 0, 0, 0]
    shapes:
      - {kind: box, size: [0.076, 0.081, 0.089], xyz: [0, -0.005, 0.127], rpy_deg: [0, 0, 180]}
  - name: shoulder_lift_joint
    xyz: [0, 0, 0.1273]
    rpy_deg: [90, 0, 0]
    range: [-6.283185, 6.283185]
    speed: 2.094395
    acceleration: 13.96
    force: 330
    mass: 12.7
    radius: 0.06
    outline: [[0, 0, 0], [0, 0, 0.176], [-0.612, 0, 0.176], [-0.612, 0, 0.04]]
    inertia:
      centre: [-0.232, 0, 0.158]
      tensor: [0.0357, 0.4142, 0.4142, 0, 0, 0]
    shapes:
      - {kind: box, size: [0.076, 0.089, 0.094], xyz: [-0.019, 0, 0.175], rpy_deg: [90, 0, -90]}
      - {kind: capsule, size: [0.055, 0.188], xyz: [-0.3, 0, 0.176], rpy_deg: [90, 0, -90]}
      - {kind: box, size: [0.061, 0.065, 0.094], xyz: [-0.581, 0.001, 0.18], rpy_deg: [90, 0, -90]}
  - name: elbow_joint
    xyz: [-0.612, 0, 0]
    range: [-3.141593, 3.141593]
    speed: 3.141593
    acceleration: 13.96
    force: 150
    mass: 4.27
    radius: 0.046
    outline: [[0, 0, 0.04], [-0.5723, 0, 0.04]]
    inertia:
      centre: [-0.3323, 0, 0.068]
      tensor: [0.012, 0.1226, 0.1226, 0, 0, 0]
    shapes:
      - {kind: box, size: [0.061, 0.069, 0.085], xyz: [-0.026, 0, 0.048], rpy_deg: [90, 0, -90]}
      - {kind: capsule, size: [0.044, 0.17], xyz: [-0.28, 0, 0.048], rpy_deg: [90, 0, -90]}
      - {kind: box, size: [0.046, 0.06, 0.085], xyz: [-0.535, 0, 0.051], rpy_deg: [90, 0, -90]}
  - name: wrist_1_joint
    xyz: [-0.5723, 0, 0]
    range: [-6.283185, 6.283185]
    speed: 3.141593
    acceleration: 13.96
    force: 56
    mass: 2.0
    radius: 0.044
    outline: [[0, 0, 0.04], [0, 0, 0.163941]]
    inertia:
      centre: [0, -0.018, 0.171]
      tensor: [0.0052, 0.0056, 0.0052, 0, 0, 0]
    shapes:
      - {kind: box, size: [0.046, 0.051, 0.06], xyz: [0, -0.003, 0.16], rpy_deg: [90, 0, 0]}
  - name: wrist_2_joint
    xyz: [0, 0, 0.163941]
    rpy_deg: [90, 0, 0]
    range: [-6.283185, 6.283185]
    speed: 3.141593
    acceleration: 13.96
    force: 56
    mass: 2.0
    radius: 0.044
    inertia:
      centre: [0, 0.018, 0.1087]
      tensor: [0.0052, 0.0052, 0.0056, 0, 0, 0]
    shapes:
      - {kind: box, size: [0.046, 0.06, 0.051], xyz: [0, 0.002, 0.112]}
  - name: wrist_3_joint
    xyz: [0, 0, 0.1157]
    rpy_deg: [-90, 0, 0]
    range: [-6.283185, 6.283185]
    speed: 3.141593
    acceleration: 13.96
    force: 56
    mass: 0.365
    radius: 0.04
    outline: [[0, 0, 0], [0, 0, 0.052]]
    inertia:
      centre: [0, 0, 0.0662]
      tensor: [0.001, 0.001, 0.001, 0, 0, 0]
    shapes:
      - {kind: box, size: [0.046, 0.016, 0.046], xyz: [0, -0.001, 0.077], rpy_deg: [90, 0, 0]}
flange: {xyz: [0, 0, 0.0922]}
