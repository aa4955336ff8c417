# Franka Emika Panda, with no hand, from the maker's modified DH table and limits.
# The inertias are those identified by Gaz et al. (2019).
# The shapes enclose the maker's collision meshes.
colour: [0.93, 0.93, 0.92]
joint_colour: [0.2, 0.2, 0.22]
base_name: panda_link0
flange_name: panda_link8
base_shapes:
  - {kind: box, size: [0.029, 0.076, 0.046], xyz: [-0.126, 0, 0.045]}
  - {kind: box, size: [0.085, 0.095, 0.071], xyz: [-0.013, 0, 0.07]}
joints:
  - name: panda_joint1
    xyz: [0, 0, 0.333]
    range: [-2.8973, 2.8973]
    speed: 2.175
    acceleration: 15
    force: 87
    mass: 4.97
    radius: 0.06
    outline: [[0, 0, -0.19], [0, 0, 0]]
    inertia:
      centre: [0.0039, 0.0021, -0.0476]
      tensor: [0.70337, 0.70661, 0.00912, -0.00014, 0.00677, 0.01917]
    shapes:
      - {kind: box, size: [0.056, 0.081, 0.062], xyz: [0, -0.025, -0.13]}
      - {kind: box, size: [0.056, 0.084, 0.062], xyz: [0, -0.046, -0.007]}
  - name: panda_joint2
    rpy_deg: [-90, 0, 0]
    range: [-1.7628, 1.7628]
    speed: 2.175
    acceleration: 7.5
    force: 87
    mass: 0.65
    radius: 0.058
    outline: [[0, 0, 0], [0, -0.19, 0]]
    inertia:
      centre: [-0.0031, -0.0287, 0.0035]
      tensor: [0.00796, 0.02811, 0.026, -0.00392, 0.01025, 0.0007]
    shapes:
      - {kind: box, size: [0.056, 0.063, 0.081], xyz: [0, -0.132, 0.025]}
      - {kind: box, size: [0.056, 0.063, 0.084], xyz: [0, -0.007, 0.046]}
  - name: panda_joint3
    xyz: [0, -0.316, 0]
    rpy_deg: [90, 0, 0]
    range: [-2.8973, 2.8973]
    speed: 2.175
    acceleration: 10
    force: 87
    mass: 3.23
    radius: 0.052
    outline: [[0, 0, -0.12], [0, 0, -0.06], [0.0825, 0, 0]]
    inertia:
      centre: [0.0275, 0.0393, -0.0665]
      tensor: [0.03724, 0.03615, 0.01083, -0.00476, -0.0114, -0.01281]
    shapes:
      - {kind: box, size: [0.037, 0.068, 0.07], xyz: [-0.019, 0.013, -0.051]}
      - {kind: box, size: [0.037, 0.082, 0.089], xyz: [0.053, 0.03, -0.033]}
      - {kind: box, size: [0.025, 0.066, 0.067], xyz: [0.114, 0.045, -0.012]}
  - name: panda_joint4
    xyz: [0.0825, 0, 0]
    rpy_deg: [90, 0, 0]
    range: [-3.0718, -0.0698]
    speed: 2.175
    acceleration: 12.5
    force: 87
    mass: 3.59
    radius: 0.052
    outline: [[0, 0, 0], [-0.0825, 0.06, 0], [-0.0825, 0.12, 0]]
    inertia:
      centre: [-0.0532, 0.1044, 0.0275]
      tensor: [0.02585, 0.01955, 0.02832, 0.0078, -0.00133, 0.00864]
    shapes:
      - {kind: capsule, size: [0.084, 0.066], xyz: [-0.038, 0.038, 0.025], rpy_deg: [126, -13, -145.6]}
  - name: panda_joint5
    xyz: [-0.0825, 0.384, 0]
    rpy_deg: [-90, 0, 0]
    range: [-2.8973, 2.8973]
    speed: 2.61
    acceleration: 15
    force: 12
    mass: 1.23
    radius: 0.04
    outline: [[0, 0, -0.26], [0, 0.06, -0.12], [0, 0.06, 0]]
    inertia:
      centre: [-0.012, 0.0411, -0.0384]
      tensor: [0.03555, 0.02947, 0.00863, -0.00212, -0.00404, 0.00023]
    shapes:
      - {kind: box, size: [0.056, 0.082, 0.08], xyz: [0, 0.026, -0.185]}
      - {kind: box, size: [0.053, 0.077, 0.08], xyz: [0, 0.053, -0.027]}
  - name: panda_joint6
    rpy_deg: [90, 0, 0]
    range: [-0.0175, 3.7525]
    speed: 2.61
    acceleration: 20
    force: 12
    mass: 1.67
    radius: 0.042
    inertia:
      centre: [0.0601, -0.0141, -0.0105]
      tensor: [0.00196, 0.00435, 0.00543, 0.00011, -0.00116, 0.00034]
    shapes:
      - {kind: box, size: [0.034, 0.056, 0.044], xyz: [-0.014, 0.007, 0.013]}
      - {kind: box, size: [0.057, 0.067, 0.051], xyz: [0.076, 0.015, 0.006]}
  - name: panda_joint7
    xyz: [0.088, 0, 0]
    rpy_deg: [90, 0, 0]
    range: [-2.8973, 2.8973]
    speed: 2.61
    acceleration: 20
    force: 12
    mass: 0.74
    radius: 0.035
    outline: [[0, 0, 0], [0, 0, 0.072]]
    inertia:
      centre: [0.0105, -0.0043, 0.0616]
      tensor: [0.01252, 0.01003, 0.00481, -0.00043, -0.0012, -0.00074]
    shapes:
      - {kind: box, size: [0.032, 0.046, 0.072], xyz: [0.011, 0.015, 0.08], rpy_deg: [-59.2, -83.9, -65.8]}
flange: {xyz: [0, 0, 0.107]}
