from emolet.workflow.jobs import cache_features

cache_features()
