# Arduino Braccio, from community measurements. Angles are the servos' own: 90 degrees is upright.
# The arm weighs 0.79 kg; its split over the links is an estimate, with 0.24 kg in the fixed base.
colour: [0.95, 0.45, 0.1]
joint_colour: [0.95, 0.95, 0.95]
joints:
  - {name: base_joint, range: [0, 3.141593], speed: 5.2, force: 1.2, mass: 0.17, radius: 0.022}
  - {name: shoulder_joint, xyz: [0, -0.002, 0.072], rpy_deg: [-90, 0, 0], axis: [1, 0, 0],
     range: [0.261799, 2.879793], speed: 5.2, force: 1.2, mass: 0.12, radius: 0.015}
  - {name: elbow_joint, xyz: [0, 0, 0.125], rpy_deg: [-90, 0, 0], axis: [1, 0, 0],
     range: [0, 3.141593], speed: 5.2, force: 1.2, mass: 0.12, radius: 0.014}
  - {name: wrist_pitch_joint, xyz: [0, 0, 0.125], rpy_deg: [-90, 0, 0], axis: [1, 0, 0],
     range: [0, 3.141593], speed: 5.2, force: 1.2, mass: 0.07, radius: 0.012,
     outline: [[0, 0, 0], [0, 0, 0.04]]}
  - {name: wrist_roll_joint, xyz: [0, 0, 0.06], rpy_deg: [0, 0, 90], axis: [0, 0, -1],
     range: [0, 3.141593], speed: 7.5, force: 0.3, mass: 0.07, radius: 0.009,
     outline: [[0, 0, -0.02], [0, 0, -0.009]]}
flange: {}
