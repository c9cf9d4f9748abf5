"""h-SymCorrLDA, with h-CorrLDA and hLDA as settings of it. See docs/models/tree.md."""
