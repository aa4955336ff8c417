params: [mass, friction]
dummy_params: 3
methods: embedded
embedding_dims: 1
seeds: 3
