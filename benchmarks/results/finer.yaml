tasks: [pick-place, peg-insertion, ball-catch, gutter]
sources: panda
seeds: 3
sweep:
  evaluation.physics_refinement: [1, 4]
delays: 0
delay_modes: unaware
