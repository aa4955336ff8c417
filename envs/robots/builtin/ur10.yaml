# Universal Robots UR10, from the maker's standard DH table and limits.
colour: [0.72, 0.74, 0.76]
joint_colour: [0.42, 0.64, 0.82]
joints:
  - {name: shoulder_pan_joint, range: [-6.283185, 6.283185], speed: 2.094395, force: 330,
     mass: 7.1, radius: 0.07}
  - {name: shoulder_lift_joint, xyz: [0, 0, 0.1273], rpy_deg: [90, 0, 0],
     range: [-6.283185, 6.283185], speed: 2.094395, force: 330, mass: 12.7, radius: 0.06,
     outline: [[0, 0, 0], [0, 0, 0.176], [-0.612, 0, 0.176], [-0.612, 0, 0.04]]}
  - {name: elbow_joint, xyz: [-0.612, 0, 0], range: [-3.141593, 3.141593], speed: 3.141593,
     force: 150, mass: 4.27, radius: 0.046, outline: [[0, 0, 0.04], [-0.5723, 0, 0.04]]}
  - {name: wrist_1_joint, xyz: [-0.5723, 0, 0], range: [-6.283185, 6.283185], speed: 3.141593,
     force: 56, mass: 2.0, radius: 0.044, outline: [[0, 0, 0.04], [0, 0, 0.163941]]}
  - {name: wrist_2_joint, xyz: [0, 0, 0.163941], rpy_deg: [90, 0, 0],
     range: [-6.283185, 6.283185], speed: 3.141593, force: 56, mass: 2.0, radius: 0.044}
  - {name: wrist_3_joint, xyz: [0, 0, 0.1157], rpy_deg: [-90, 0, 0],
     range: [-6.283185, 6.283185], speed: 3.141593, force: 56, mass: 0.365, radius: 0.04,
     outline: [[0, 0, 0], [0, 0, 0.052]]}
flange: {xyz: [0, 0, 0.0922]}
