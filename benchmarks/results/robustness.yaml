tasks: peg-insertion
delays: 0
delay_modes: unaware
seeds: 3
sources: panda
methods: [latent, linear, cartesian]
episodes: 200
one_at_a_time: true
sweep:
  evaluation.sensor_noise: [0, 0.002, 0.005]
  evaluation.encoder_noise: [0, 0.01, 0.03]
  evaluation.joint_offset: [0, 0.03, 0.1]
  evaluation.backlash: [0, 0.005, 0.02]
  evaluation.payload: [0, 1, 3]
  evaluation.latency: [0, 0.05, 0.15]
