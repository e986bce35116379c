"""Launch a VM with OSWorld's code for Aliyun, whose SDK is replaced, and print what became of its timer."""

import os
import sys
from datetime import UTC, datetime
from unittest.mock import MagicMock

from worker.providers import prepare_provider
from worker.timers import NoTimerError, requiring_timer

sdk, requests = MagicMock(), []


def run_instances(request):
    requests.append(request)
    if sys.argv[1] == "refused" and "auto_release_time" in request:
        raise ValueError("InvalidAutoReleaseTime.Malformed")
    return MagicMock()


sdk.models.RunInstancesRequest = dict
sdk.Client().run_instances = run_instances
for name in ("ecs20140526", "ecs20140526.client", "tea_openapi", "tea_util", "tea_util.client"):
    sys.modules[f"alibabacloud_{name}"] = sdk
for name in ("REGION", "VSWITCH_ID", "SECURITY_GROUP_ID", "IMAGE_ID", "INSTANCE_TYPE"):
    os.environ[f"ALIYUN_{name}"] = "x"
os.environ |= {"ALIYUN_ACCESS_KEY_ID": "x", "ALIYUN_ACCESS_KEY_SECRET": "x"}

prepare_provider({"provider": "aliyun", "snapshot_name": None})
from desktop_env.providers.aliyun import manager  # noqa: E402 - It reads the variables as it is imported.

manager._wait_for_instance_running = lambda *_: None
try:
    with requiring_timer("aliyun"):
        manager._allocate_vm()
except NoTimerError as error:
    print(error)
else:
    left = datetime.fromisoformat(requests[-1]["auto_release_time"]) - datetime.now(UTC)
    print(round(left.total_seconds() / 3600), "hours")
