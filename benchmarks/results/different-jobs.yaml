tasks: [pick-place, peg-insertion, ball-catch]
robots: [panda, braccio]
sources: panda
align: unpaired
seeds: 3
sweep:
  unpaired.difference: [0.1, 0.3]
delays: 0
delay_modes: unaware
