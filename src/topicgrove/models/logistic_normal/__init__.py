"""CTM, sparse CTM and the dynamic CTM: topic proportions are the softmax of a Gaussian."""
