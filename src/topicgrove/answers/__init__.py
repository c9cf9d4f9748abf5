"""Suggest tags, search and classify, for any model that is a `Mixture`. See docs/answers.md."""
