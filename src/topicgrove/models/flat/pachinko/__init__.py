"""PAM: super-topics over shared sub-topics, on the flat sampler's word lists."""
