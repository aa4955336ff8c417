tasks: peg-insertion
delays: 0
delay_modes: unaware
seeds: 3
sources: panda
one_at_a_time: true
sweep:
  train.module.offset_features: [true, false]
  train.ppo.reward: [shaped, thesis]
  train.ppo.servo_spread: [0.2, 0]
  bases.vae.architecture: [tangent, plain]
