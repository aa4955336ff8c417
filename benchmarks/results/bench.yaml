setup: bench
robots: [panda, ur10, gen3.urdf]
tasks: [tilted-peg, keyed-peg, stack]
seeds: 3
delays: 0
delay_modes: unaware
