from emolet.pipeline.jobs import check_device

check_device()
