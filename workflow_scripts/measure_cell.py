from emolet.pipeline.jobs import measure_cell

measure_cell()
