tasks: [pick-place, peg-insertion, ball-catch]
robots: [panda, braccio]
sources: panda
methods: [latent, linear, cartesian, bam, scratch, naive, invariant, modular]
seeds: 3
delays: 0
delay_modes: unaware
