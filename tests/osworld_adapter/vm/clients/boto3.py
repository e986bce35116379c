"""In the place of the AWS client."""

import os
import signal
import time
from pathlib import Path
from types import SimpleNamespace

import fleet
from botocore.exceptions import ClientError


class EC2:
    def run_instances(self, *, ImageId, **_):
        if not ImageId.startswith("ami-"):
            raise ClientError({"Error": {"Code": "InvalidAMIID.Malformed"}}, "RunInstances")
        vm = fleet.start(ImageId, 5000)
        if os.environ.get("MISHAP") == "interrupt the launch":
            # The run is the parent of the process that leads the worker's session.
            stat = Path(f"/proc/{os.getsid(0)}/stat").read_text()
            os.kill(int(stat.rpartition(")")[2].split()[1]), signal.SIGINT)
            time.sleep(2)
        return {"Instances": [{"InstanceId": vm["id"]}]}

    def describe_instances(self, *, InstanceIds):
        vm = fleet.find(*InstanceIds)
        state = {"Name": "running" if vm["running"] else "terminated"}
        return {"Reservations": [{"Instances": [{"State": state, "PrivateIpAddress": vm["host"]}]}]}

    def terminate_instances(self, *, InstanceIds):
        fleet.stop(*InstanceIds)

    def get_waiter(self, name):
        return SimpleNamespace(wait=lambda **_: None)


class Scheduler:
    def create_schedule(self, *, ScheduleExpression, **_):
        timers = fleet.state_folder() / "timers"
        if "ONE_TIMER_ONLY" in os.environ and timers.exists():
            raise ClientError({"Error": {"Code": "ServiceQuotaExceededException"}}, "CreateSchedule")
        with timers.open("a") as file:
            print(ScheduleExpression, file=file)


def client(service, **_):
    return {"ec2": EC2, "scheduler": Scheduler}[service]()
