"""Keeping Snakemake's routine messages off the console, unless an option asks for its own output."""

import logging
import re
from typing import Any

from snakemake_interface_logger_plugins.common import LogEvent

# The name of the handler in `console.py`, which a dry run has no need to import.
CONSOLE = "emolet"
_ROUTINE_EVENTS = (LogEvent.WORKFLOW_STARTED, LogEvent.RESOURCES_INFO, LogEvent.RUN_INFO)
_ROUTINE = re.compile(
    r"Assuming unrestricted|Using shell|Group jobs: inactive|(Conda environments|Singularity containers): ign"
    r"|Select jobs|Touching output|Activating |Trying to restart|Elapsed time|Job \S+ has been submitted"
)


def replaceable_handler(workflow: Any) -> Any:
    """Snakemake's handler for the console. None if an option or a logger plugin has chosen the output."""
    manager = workflow.logger_manager
    options = ("dryrun", "verbose", "quiet", "printshellcmds", "debug_dag", "show_failed_logs")
    if not workflow.is_main_process or any(getattr(manager.settings, name) for name in options):
        return None
    return next((one for one in manager.logger.handlers if one.name == "DefaultStreamHandler"), None)


def drop_chatter(workflow: Any) -> None:
    if handler := replaceable_handler(workflow):
        handler.addFilter(_is_news)


def _is_news(record: logging.LogRecord) -> bool:
    is_routine = getattr(record, "event", None) in _ROUTINE_EVENTS or _ROUTINE.match(str(record.msg))
    return record.levelno > logging.INFO or not is_routine
