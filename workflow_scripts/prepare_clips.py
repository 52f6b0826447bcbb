from emolet.workflow.jobs import prepare_clips

prepare_clips()
