# Table 5.1 (`bam`), and the simulated robots' rows of table 5.2 (`scratch`).
preset: paper
robots: [braccio, planar]
tasks: gutter
methods: [bam, scratch]
delays: [0.3, 0.5, 0.7]
delay_modes: [unaware, aware]
episodes: 50
