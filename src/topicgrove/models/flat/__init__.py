"""LDA, Corr-LDA and SymCorrLDA: one sampler, with a list of topics in place of a tree."""
