# Figure 4.12: the bases' reconstruction error against the size of the latent space.
# It is about the bases alone, so the one module is barely trained, and its success means nothing.
preset: paper
sweep:
  bases.vae.latent_size: [2, 4, 6, 8, 10]
bases:
  largest_error: 100
tasks: ball-catch
sources: braccio
delays: 0
delay_modes: unaware
episodes: 10
train:
  ppo: {steps: 1}
