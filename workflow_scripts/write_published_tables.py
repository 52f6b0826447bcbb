from emolet.pipeline.reporting import write_published_tables

write_published_tables()
