import os
import re
import subprocess
import sys
from pathlib import Path

from interlock_guard import Interlock

PROJECT = Path(__file__).parents[1]


def test_the_installed_wheel_runs_the_readmes_program(tmp_path):
    def python(*args, **env):
        done = subprocess.run([sys.executable, *args], cwd=tmp_path, env=os.environ | env, stdout=-1, text=True)
        assert done.returncode == 0, done.stdout
        return done.stdout

    python("-m", "pip", "wheel", "--no-index", "--no-deps", "--no-build-isolation", str(PROJECT))
    python("-m", "pip", "install", "--no-index", "--no-deps", "--target", "site", str(next(tmp_path.glob("*.whl"))))
    assert (tmp_path / "site/interlock_guard/py.typed").exists()

    blocks = re.findall(r"```(\w+)\n(.*?)```", (PROJECT / "README.md").read_text(), re.DOTALL)
    first = dict(reversed(blocks))
    root = Interlock(key=os.environ["INTERLOCK_ROOT_TOKEN"])
    admin = Interlock(key=root.call("POST", "/v1/tenants", {"id": f"readme-{os.getpid()}"})["admin"]["key"])
    admin.call("POST", f"/v1/policies/{admin.call('POST', '/v1/policies', first['yaml'])['hash']}/activate")
    key = admin.call("POST", "/v1/principals", {"id": "assistant", "kind": "agent", "roles": ["assistant"]})["key"]
    assert python("-c", first["python"], PYTHONPATH="site", INTERLOCK_KEY=key) == first["text"]
