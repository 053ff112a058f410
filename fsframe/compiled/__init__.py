"""How kernels are compiled, their vector type, and how Ctrl-C reaches them."""
