"""Keeping a demo or a test away from any robot on the user's network.

`python -m diayn_ros.isolation COMMAND...` runs a command with DDS on loopback alone, in a domain
of its own and, where the system allows one, in a network namespace of its own.
"""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
from pathlib import Path

_UNSHARE = ["unshare", "--net"] + ([] if os.geteuid() == 0 else ["--map-root-user"])
_INSIDE = "--inside"
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


def loopback_environment() -> dict[str, str]:
    return {
        "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
        # LOCALHOST would still listen on every interface, and override the profile.
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(Path(__file__).with_name("loopback.xml")),
        "ROS_DISCOVERY_SERVER": "",
        "ROS_STATIC_PEERS": "",
        "ROS_DOMAIN_ID": str(50 + os.getpid() % 50),
    }


def main(command: list[str]) -> None:
    if command[0] == _INSIDE:
        with socket.socket() as handle:
            fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
        command = command[1:]
    elif (
        shutil.which("unshare")
        and not subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode
    ):
        command = [*_UNSHARE, sys.executable, "-m", "diayn_ros.isolation", _INSIDE, *command]
    else:
        print("No network namespace is to be had here; DDS stays on loopback.", file=sys.stderr)
    os.execvpe(command[0], command, os.environ | loopback_environment())


if __name__ == "__main__":
    main(sys.argv[1:])
