"""Tags, search and labels, for any model that is a `Mixture`. See docs/models/answers.md."""
