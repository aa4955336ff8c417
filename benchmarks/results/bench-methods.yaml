setup: bench
robots: [panda, ur10, gen3.urdf]
sources: panda
tasks: [tilted-peg, keyed-peg, stack]
methods: [latent, linear, cartesian, scratch]
seeds: 3
delays: 0
delay_modes: unaware
