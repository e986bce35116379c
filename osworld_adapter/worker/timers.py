"""A cloud's timer ends a VM whose host is lost. If OSWorld cannot set one, it only logs that."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler

SET_ON_AWS = "Scheduled EC2 termination"
REFUSED_ON_ALIYUN = "RunInstances with auto_release_time failed"
REMEDIES = {
    "aws": "Set AWS_SCHEDULER_ROLE_ARN to an EventBridge Scheduler role",
    "aliyun": "Check that Aliyun accepts DEFAULT_TTL_MINUTES",
}


class NoTimerError(Exception):
    """A VM was launched without a timer."""


@contextmanager
def requiring_timer(provider: str) -> Iterator[None]:
    """Around the launch of a VM. Raises `NoTimerError` if it should have got a timer, and did not."""
    logger, log = logging.getLogger(f"desktopenv.providers.{provider}"), BufferingHandler(capacity=10_000)
    logger.setLevel(logging.INFO)
    logger.addHandler(log)
    try:
        yield
    finally:
        logger.removeHandler(log)
    text = "\n".join(record.getMessage() for record in log.buffer)
    missing = SET_ON_AWS not in text if provider == "aws" else REFUSED_ON_ALIYUN in text
    if missing and os.environ.get("ENABLE_TTL", "true").lower() == "true":
        causes = [record.getMessage() for record in log.buffer if record.levelno >= logging.WARNING]
        raise NoTimerError(
            f"a VM got no timer ({causes[-1] if causes else 'OSWorld set none'}), and so would be billed "
            f"without end if this machine were lost. {REMEDIES[provider]}, or set ENABLE_TTL=false"
        )
