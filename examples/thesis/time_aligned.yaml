# Tables 4.1 to 4.3, the fine-tuning of section 4.4.2, and figure 4.21.
preset: paper
tasks: [pick-place, peg-insertion, ball-catch]
methods: [latent, scratch]
delays: 0
delay_modes: unaware
finetune: true
studies:
  along_training: true
