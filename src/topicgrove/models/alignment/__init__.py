"""Word alignment with topics: BiTAM and HM-BiTAM."""
