tasks: [pick-place, peg-insertion, ball-catch]
robots: [panda, braccio]
sources: panda
align: [time, dtw, unpaired, adversarial]
seeds: 3
delays: 0
delay_modes: unaware
