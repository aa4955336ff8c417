seeds: 3
