setup: desk
robots: [panda, braccio, so101.urdf]
sources: panda
tasks: [pick-place, peg-insertion]
seeds: 3
delays: 0
delay_modes: unaware
