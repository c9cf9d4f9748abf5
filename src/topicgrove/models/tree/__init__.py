"""h-SymCorrLDA, with h-CorrLDA and hLDA as settings of it. See docs/models/tree.md.

`model` is the family, and `fitting` runs the sweeps from the priors and paths that `initial` and
`start` give. `chains` cuts the shards and `sweep` visits one, with the kernels in `paths`,
`levels`, `serial` and `vectors`. `posterior`, `leaves` and `mixture` read new items with NumPy
alone.

A shard expands the sparse tree into a private dense table, moves its items there, and returns the
difference. A new node's id follows from the sweep's key and the node's column, so ids never clash
and are never reused. Topics are numbered from 0 once, when the fit ends.

The path step dominates a sweep. It scores 16 nodes at a time in vector lanes, multiplies the
Dirichlet-multinomial's factors instead of adding their logs, and takes one log a node.
"""
