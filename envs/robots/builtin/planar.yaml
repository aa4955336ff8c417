# A small hobby arm with only its shoulder and elbow in use, after the thesis's Robot 2.
# The thesis gives no dimensions, so these are typical of such kits.
colour: [0.25, 0.27, 0.3]
joint_colour: [0.75, 0.2, 0.2]
joints:
  - {name: shoulder, xyz: [0, 0, 0.06], axis: [0, 1, 0], range: [-1.570796, 1.570796], speed: 5.2,
     force: 1.2, mass: 0.12, radius: 0.012}
  - {name: elbow, xyz: [0, 0, 0.14], axis: [0, 1, 0], range: [-2.6, 2.6], speed: 5.2, force: 1.2,
     mass: 0.12, radius: 0.01, outline: [[0, 0, 0], [0, 0, 0.15]]}
flange: {xyz: [0, 0, 0.16]}
