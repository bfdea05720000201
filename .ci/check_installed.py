"""Use an installed toolmend from an empty folder: check_installed.py LABEL SOURCE_FOLDER"""

import json
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import toolmend
from toolmend.proxy.launch.process import reserved_port
from toolmend.rules.validate import SHIPPED


def files(folder):
    found = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    return {file for file in found if "__pycache__" not in file.parts}


def output(*command):
    ended = subprocess.run(command, text=True, stdin=subprocess.DEVNULL, capture_output=True, timeout=300)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def providers_of(command, port):
    """Those that the proxy, which the command starts, names on its health page."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with (
        tempfile.TemporaryDirectory() as settings,
        subprocess.Popen([*command, "--set", f"confdir={settings}"], **pipes) as proxy,
    ):
        try:
            for _ in range(1200):
                assert proxy.poll() is None, proxy.stdout.read()
                try:
                    return json.load(direct.open(f"http://127.0.0.1:{port}/health", timeout=60))["providers"]
                except OSError:
                    time.sleep(0.1)
            sys.exit(f"{command[0]} did not answer")
        finally:
            proxy.terminate()


def main(label, source):
    package = Path(toolmend.__file__).parent
    assert package.is_relative_to(sys.prefix), f"the package comes from {package}"
    wanted = files(source / "toolmend") | {SHIPPED.relative_to(package) / each for each in files(source / "rules")}
    assert files(package) == wanted, f"missing or extra: {files(package) ^ wanted}"

    assert 'calls: weather {"city":"Lima","days":3}' in output("toolmend", "demo")
    assert output("toolmend", "check").startswith("ok: ")
    assert output("toolmend", "run", "--", "echo", "ran") == "ran\n"
    providers = sorted(file.stem for file in (source / "rules").glob("*.yaml"))
    with reserved_port() as port:
        assert providers_of(["toolmend", "serve", "--port", str(port), "--"], port) == providers
    with reserved_port() as port:
        script = output("toolmend", "addon").strip()
        assert providers_of(["mitmdump", "-s", script, "--mode", f"regular@127.0.0.1:{port}"], port) == providers
    assert not any(Path().iterdir()), "a command left files in the working folder"
    print(f"ok: {label} works on Python {sys.version.split()[0]}, with {len(providers)} providers")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
