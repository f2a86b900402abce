"""Putting a model behind HTTP."""

from contextlib import suppress

from keenlens.api.prediction import Model
from keenlens.progress import log
from keenlens.results import Served
from keenlens.storage import StrPath
from keenlens.threads import run_in_own_loop
from keenlens.web.endpoint import Endpoint


def serve(model: StrPath, *, host: str = "127.0.0.1", port: int = 8000) -> Served:
    """Answer `POST /predict`, and serve a page to try the model on, until Ctrl-C. Port 0 is any free one."""
    opened = Model(model)
    facts = {"name": opened.path.resolve().parent.name, "task": opened.task, "labels": opened.labels}
    endpoint = Endpoint(opened._answer, facts)

    def announce(address: str, private: bool) -> None:
        log.warning("Serving at %s/ (Ctrl-C to stop)", address)
        if not private:
            log.warning("Anyone who can reach this address can use the model. There is no password or encryption.")

    with suppress(KeyboardInterrupt):
        run_in_own_loop(endpoint.serve(host, port, announce))
    return Served(endpoint.answered)
