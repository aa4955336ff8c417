setup: desk
robots: [panda, braccio, so101.urdf]
sources: panda
tasks: [pick-place, peg-insertion]
delays: 0
delay_modes: unaware
sweep:
  evaluation.physics_refinement: [1, 4]
