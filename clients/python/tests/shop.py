import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

import interlock_guard
from interlock_guard import Interlock

SHARED = json.loads((Path(__file__).parents[2] / "scenarios.json").read_text())


class Shop:
    """A tenant of its own under the shared policy, with an open run."""

    def __init__(self, **stream):
        root = Interlock(key=os.environ["INTERLOCK_ROOT_TOKEN"])
        self.keys = {"admin": root.call("POST", "/v1/tenants", {"id": f"t{uuid.uuid4().hex[:12]}"})["admin"]["key"]}
        self.admin = self.client("admin")
        policy = {**SHARED["policy"], "streams": {"shop": SHARED["policy"]["streams"]["shop"] | stream}}
        self.admin.call("POST", f"/v1/policies/{self.admin.call('POST', '/v1/policies', policy)['hash']}/activate")
        for id, kind in SHARED["principals"].items():
            self.keys[id] = self.admin.call("POST", "/v1/principals", {"id": id, "kind": kind, "roles": [id]})["key"]
        self.app, self.manager = self.client("app"), self.client("manager")
        self.run = self.app.open("shop", participants=["agent"]).as_(self.client("agent"))

    def client(self, id, kind=Interlock, **settings):
        return kind(key=self.keys[id], **settings)

    def steps(self):
        return self.manager.call("GET", f"/v1/runs/{self.run.id}/steps")["items"]

    def statuses(self):
        return [step["status"] for step in self.steps()]

    def answer(self, decision, **fields):
        return self.manager.answer(self.steps()[0], decision, **fields)

    def in_process(self, script, folder):
        """Has a test file take one turn in a process of its own, which is killed once it says how the turn ended."""
        env = {"INTERLOCK_KEY": self.keys["agent"], "PYTHONPATH": str(Path(interlock_guard.__file__).parents[1])}
        command = [sys.executable, script, self.run.id, str(folder)]
        with subprocess.Popen(command, env=os.environ | env, stdin=-1, stdout=-1, text=True) as child:
            said = child.stdout.readline().strip()
            child.kill()
        return said


def refund_into(folder, amount):
    if amount == 13:
        raise RuntimeError("Till closed")
    with (folder / "refunds").open("a") as file:
        print(amount, file=file)
    return "sent"


def refunds(folder):
    return (folder / "refunds").read_text().split() if (folder / "refunds").exists() else []
