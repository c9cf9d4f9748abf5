"""GM-LDA, and Corr-LDA with Gaussian regions."""
