env: gutter
methods: [oracle, up-osi]
seeds: 3
episodes: 100
