tasks: ball-catch
delays: 0
delay_modes: unaware
seeds: 3
robots: [panda, braccio]
sources: panda
sweep:
  bases.vae.latent_size: [6, 8]
  train.ppo.learning_rate: [0.004, 0.008, 0.002]
