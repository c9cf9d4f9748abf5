"""LDA, Corr-LDA and SymCorrLDA, with PAM and GM-LDA: lists of topics under Dirichlet priors."""
