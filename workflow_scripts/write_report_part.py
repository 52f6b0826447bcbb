from emolet.pipeline.reporting import write_report_part

write_report_part()
