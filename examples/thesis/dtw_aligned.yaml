# Tables A.1 to A.3. Panda and UR10 found the space, and Braccio is fitted to Panda.
preset: paper
tasks: [pick-place, peg-insertion, ball-catch]
align: dtw
founders: [panda, ur10]
delays: 0
delay_modes: unaware
