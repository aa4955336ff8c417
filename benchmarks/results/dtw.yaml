tasks: [pick-place, peg-insertion, ball-catch]
delays: 0
delay_modes: unaware
align: dtw
