from emolet.pipeline.reporting import publish

publish()
