from emolet.pipeline.jobs import write_tables

write_tables()
