from emolet.pipeline.jobs import prepare_clips

prepare_clips()
