from emolet.workflow.jobs import check_device

check_device()
