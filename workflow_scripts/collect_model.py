from emolet.pipeline.jobs import collect_model

collect_model()
