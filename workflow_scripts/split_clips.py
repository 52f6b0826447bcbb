from emolet.pipeline.jobs import split_clips

split_clips()
