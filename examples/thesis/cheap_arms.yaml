# Table 5.2's physical arms, Robots 3 and 4: `bam` is its part (a), and `scratch` its part (b).
# It trains what gutter.yaml trains, so in the same `--out` only the evaluations are new.
# The thesis names these arms' faults (4.3, 5.3.1) but measures only their delay, which `delays`
# includes. The levels here are a guess at hobby servos and a webcam.
preset: paper
robots: [braccio, planar]
tasks: gutter
methods: [bam, scratch]
delays: [0.3, 0.5, 0.7]
delay_modes: [unaware, aware]
episodes: 50
evaluation:
  joint_offset: 0.03
  backlash: 0.02
  encoder_noise: 0.003
  sensor_noise: 0.002
