# Franka Emika Panda, from the maker's modified DH table and limits.
colour: [0.93, 0.93, 0.92]
joint_colour: [0.2, 0.2, 0.22]
joints:
  - {name: panda_joint1, xyz: [0, 0, 0.333], range: [-2.8973, 2.8973], speed: 2.175, force: 87,
     mass: 4.97, radius: 0.06, outline: [[0, 0, -0.19], [0, 0, 0]]}
  - {name: panda_joint2, rpy_deg: [-90, 0, 0], range: [-1.7628, 1.7628], speed: 2.175, force: 87,
     mass: 0.65, radius: 0.058, outline: [[0, 0, 0], [0, -0.19, 0]]}
  - {name: panda_joint3, xyz: [0, -0.316, 0], rpy_deg: [90, 0, 0], range: [-2.8973, 2.8973],
     speed: 2.175, force: 87, mass: 3.23, radius: 0.052,
     outline: [[0, 0, -0.12], [0, 0, -0.06], [0.0825, 0, 0]]}
  - {name: panda_joint4, xyz: [0.0825, 0, 0], rpy_deg: [90, 0, 0], range: [-3.0718, -0.0698],
     speed: 2.175, force: 87, mass: 3.59, radius: 0.052,
     outline: [[0, 0, 0], [-0.0825, 0.06, 0], [-0.0825, 0.12, 0]]}
  - {name: panda_joint5, xyz: [-0.0825, 0.384, 0], rpy_deg: [-90, 0, 0], range: [-2.8973, 2.8973],
     speed: 2.61, force: 12, mass: 1.23, radius: 0.04,
     outline: [[0, 0, -0.26], [0, 0.06, -0.12], [0, 0.06, 0]]}
  - {name: panda_joint6, rpy_deg: [90, 0, 0], range: [-0.0175, 3.7525], speed: 2.61, force: 12,
     mass: 1.67, radius: 0.042}
  - {name: panda_joint7, xyz: [0.088, 0, 0], rpy_deg: [90, 0, 0], range: [-2.8973, 2.8973],
     speed: 2.61, force: 12, mass: 0.74, radius: 0.035, outline: [[0, 0, 0], [0, 0, 0.072]]}
flange: {xyz: [0, 0, 0.107]}
