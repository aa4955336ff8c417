setup: bench
robots: [panda, ur10]
sources: panda
tasks: tilted-peg
align: [time, unpaired]
seeds: 3
delays: 0
delay_modes: unaware
