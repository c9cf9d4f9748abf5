"""Word alignment with topics: BiTAM and HM-BiTAM.

These models read a `Bitext` and keep no items, so they have their own index, in
`queries.bilingual`. Threads sum their counts as integers, so their number does not change the
result.
"""
