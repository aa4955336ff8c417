params: [2, 5, 13]
methods: [up-osi, embedded]
embedding_dims: 1
simulators: [mujoco, dart]
episodes: 40
