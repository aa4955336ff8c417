# Figure 3.6, case A. Add `--set freeze_naive=false` for case B.
preset: paper
robots: [panda, ur10]
tasks: ball-catch
methods: [naive, scratch]
delays: 0
delay_modes: unaware
freeze_naive: true
