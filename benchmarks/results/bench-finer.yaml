setup: bench
robots: [panda, ur10, gen3.urdf]
tasks: [tilted-peg, keyed-peg, stack]
delays: 0
delay_modes: unaware
sweep:
  evaluation.physics_refinement: [1, 4]
