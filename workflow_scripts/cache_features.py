from emolet.pipeline.jobs import cache_features

cache_features()
