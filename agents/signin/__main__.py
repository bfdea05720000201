"""The command: ./run python -m agents.signin"""

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

import click
from google.auth.transport.requests import Request
from google.oauth2.credentials import Credentials

from agents.signin import server
from agents.signin.ways import CLIENT, RULES, SCOPES, WAYS, Program, Token
from toolmend.proxy.launch import process

_REFRESHES = 2


@click.command()
def main() -> None:
    """Get a token in each way, with and without the addon, and call an API with it before and after each refresh.

    Exits with 0 if every call is served with the addon and refused without it, and the proxy wrote no secret.
    """
    os.environ["OAUTHLIB_INSECURE_TRANSPORT"] = "1"  # The server speaks plain HTTP, on loopback.
    os.environ.pop("OAUTHLIB_RELAX_TOKEN_SCOPE", None)
    with tempfile.TemporaryDirectory(prefix="toolmend-signin-") as name:
        folder = Path(name)
        written = log, reports, flows = [folder / each for each in ("proxy.log", "reports.jsonl", "flows.mitm")]
        options = {"confdir": folder, "toolmend_rules": RULES, "toolmend_report": reports, "save_stream_file": flows}
        with ExitStack() as stack:
            try:
                click.echo(f"Against {server.install()}\n")
                url = stack.enter_context(server.running(folder / "server.log"))
                proxy = stack.enter_context(process.background([f"--set={k}={v}" for k, v in options.items()], log))
            except RuntimeError as error:
                raise click.UsageError(str(error)) from None
            mended = Program(url, proxy)
            passed = _compare(mended, Program(url, None))
        leaks = [file.name for file in written if any(each.encode() in file.read_bytes() for each in mended.secrets)]
    click.echo(f"\nFiles that hold any of the {len(mended.secrets)} secrets: {', '.join(leaks) or 'none'}")
    raise SystemExit(0 if passed and not leaks else 1)


def _compare(mended: Program, bare: Program) -> bool:
    passed = True
    click.echo("| Way | Calls with the addon | Without |\n| --- | --- | --- |")
    for title, way in WAYS.items():
        with_addon, without = (_calls(program, way(program)) for program in (mended, bare))
        click.echo(f"| {title} | {' '.join(with_addon)} | {' '.join(without)} |")
        passed &= {*with_addon} == {"200"} and {*without} == {"403"}
    return passed


def _calls(program: Program, token: Token) -> list[str]:
    """The API's status for the token, and for each that google-auth gets by a refresh."""
    if "access_token" not in token:
        return [str(token.get("error"))]
    credentials = Credentials(  # type: ignore[no-untyped-call]
        token["access_token"], token.get("refresh_token"), token_uri=f"{program.server}/token", scopes=SCOPES, **CLIENT
    )
    statuses = []
    for refreshes in range(1 + (_REFRESHES if credentials.refresh_token else 0)):
        if refreshes:
            credentials.refresh(Request(program.session()))  # type: ignore[no-untyped-call]
        program.secrets |= {*filter(None, (credentials.token, credentials.refresh_token, token.get("id_token")))}
        headers = {"authorization": f"Bearer {credentials.token}"}
        statuses.append(str(program.session().get(f"{program.server}/api", headers=headers).status_code))
    return statuses


if __name__ == "__main__":
    main()
