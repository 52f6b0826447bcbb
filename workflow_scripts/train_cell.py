from emolet.pipeline.jobs import train_cell

train_cell()
