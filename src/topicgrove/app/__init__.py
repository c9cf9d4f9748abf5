"""`topicgrove open`: a local server that shows a model in the browser, and takes its edits."""
