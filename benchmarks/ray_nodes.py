"""A sweep on two Ray nodes, each in its own network namespace. The second is killed midway.

    python -m diayn_ros.isolation python benchmarks/ray_nodes.py        (as root, with iproute2)

The second node cannot see the folder with the robot's files and the sweep.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

HEAD, OTHER = "10.99.0.1", "10.99.0.2"
RAY, TRAIN = (str(Path(sys.executable).with_name(name)) for name in ("ray", "diayn-train"))
MODEL = Path(__file__).parents[1] / "tests/models/arm.xml"


def start_node(address: str, scratch: Path, *words: str) -> list[str]:
    options = "--num-cpus=1", "--block", f"--node-ip-address={address}", f"--temp-dir={scratch}"
    return [
        RAY,
        "start",
        "--disable-usage-stats",
        "--object-store-memory=300000000",
        *options,
        *words,
    ]


def sweep(user: Path, other: subprocess.Popen[bytes]) -> None:
    subprocess.run([TRAIN, "init", shutil.copy(MODEL, user)], cwd=user, check=True)
    small = "--set", "checkpoint_s=2", "--set", "skills=4", "--set", "discriminator_updates=100"
    words = "--seeds", "1,2", "--steps", "60000", "--address", f"{HEAD}:6379", *small
    command = [TRAIN, "sweep", "robot.yaml", "--out", "sweep", *words]
    with subprocess.Popen(command, cwd=user, stderr=subprocess.PIPE, text=True) as process:
        for line in process.stderr or ():
            print(line, end="", flush=True)
            if f"on {OTHER}" in line and other.poll() is None:
                other.kill()
                other.wait()
                print("The second node has been killed.", flush=True)
    if process.returncode or other.poll() is None:
        sys.exit("The sweep failed, or never used the second node.")


def main() -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit(__doc__)
    os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_AUTH_TOKEN": os.urandom(16).hex()}
    with tempfile.TemporaryDirectory() as scratch:
        (user := Path(scratch, "user")).mkdir()
        joining = " ".join(start_node(OTHER, Path(scratch, "b"), f"--address={HEAD}:6379"))
        inside = f"""mount -t tmpfs none {user}; echo; read go; ip link set lo up
            ip address add {OTHER}/24 dev other; ip link set other up; {joining} >/dev/null"""
        unshare = "unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"
        other = subprocess.Popen(
            [*unshare, "sh", "-ec", inside], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert other.stdin is not None
        assert other.stdout is not None
        other.stdout.readline()
        for step in (
            f"link add head type veth peer name other netns {other.pid}",
            f"address add {HEAD}/24 dev head",
            "link set head up",
            # The pair goes with the second node, and must not take the first one's address along.
            f"address add {HEAD}/32 dev lo",
        ):
            subprocess.run(["ip", *step.split()], check=True)
        words = start_node(HEAD, Path(scratch, "a"), "--head", "--include-dashboard=false")
        head = subprocess.Popen(words, stdout=subprocess.DEVNULL, start_new_session=True)
        try:
            other.stdin.write(b"\n")
            other.stdin.flush()
            sweep(user, other)
        finally:
            other.kill()
            os.killpg(head.pid, signal.SIGTERM)
            head.wait()


if __name__ == "__main__":
    main()
