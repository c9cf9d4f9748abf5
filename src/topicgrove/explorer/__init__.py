"""The page and the plots. They take results, never estimators."""
