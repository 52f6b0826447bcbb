from emolet.workflow.jobs import train_group

train_group()
