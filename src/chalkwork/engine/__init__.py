"""What every fast model stands on: kernels, map-reduce, the EM loop and the chain."""
