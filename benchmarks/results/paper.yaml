preset: paper
tasks: ball-catch
sources: panda
delays: 0
delay_modes: unaware
