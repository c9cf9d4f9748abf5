"""What kernels are built from: the compiler's decorator, vector lanes and random streams."""
