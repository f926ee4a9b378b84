import ipaddress
import os
import socket
import sys
from pathlib import Path
from typing import Annotated

import typer

from tsllm.cli.forecast import MODELS
from tsllm.schemas.errors import UserError, file_errors

KEY_VARIABLE = "TSLLM_API_KEY"


def serve(
    model: Annotated[str, typer.Argument(help=MODELS)],
    host: Annotated[
        str, typer.Option(help=f"The address to listen on. Any but loopback needs a key in {KEY_VARIABLE}.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    max_request_mb: Annotated[float, typer.Option(min=0.001, help="A larger request is refused unread.")] = 4,
) -> None:
    """Answer questions and forecast over HTTP, with an interface that OpenAI's clients can call."""
    from tsllm.model.extras import require_extra

    key = os.environ.get(KEY_VARIABLE, "").strip() or None
    if not key and not _is_loopback(host):
        raise UserError(f"other machines could reach --host {host}, so it needs a key. Set {KEY_VARIABLE}.")
    require_extra("serve")
    import uvicorn

    from tsllm.model.serving.app import LOOPBACK_NAMES, create_app

    address = f"[{host}]" if ":" in host else host
    with file_errors(f"listen on {address}:{port}"):  # before the model is loaded, which can take long
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    with listener:
        name = Path(model).resolve().name if Path(model).exists() else model
        most_bytes = round(max_request_mb * 1e6)
        app = create_app(model, name, key=key, most_bytes=most_bytes, hosts=[*LOOPBACK_NAMES, address])
        print(f"Serving {name} at http://{address}:{listener.getsockname()[1]}/v1", file=sys.stderr, flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
