from emolet.pipeline.jobs import train_group

train_group()
