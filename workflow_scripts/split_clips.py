from emolet.workflow.jobs import split_clips

split_clips()
