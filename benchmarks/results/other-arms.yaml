tasks: [pick-place, peg-insertion, ball-catch]
robots: [panda, gen3.urdf, so101.urdf]
sources: panda
seeds: 3
finetune: true
delays: 0
delay_modes: unaware
