"""The Gibbs sampler of a list of topics. The flat family runs it, and the CTMs start from it."""
