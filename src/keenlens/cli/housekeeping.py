"""The commands about the installation itself."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click
from click.shell_completion import get_completion_class

import keenlens
from keenlens.cli.terminal import command

if TYPE_CHECKING:
    from keenlens.results import CacheUse


def _describe_cache(use: CacheUse) -> Iterator[str]:
    yield f"{use.folder} holds {use.entries:,} entries in {use.size / 1e6:,.0f} MB, of at most {use.limit / 1e6:,.0f}."
    if use.entries:
        yield "Clear it: keenlens cache --clear"


@command(_describe_cache)
@click.option("--clear", is_flag=True, help="Empty it. That costs only time, and downloaded weights stay.")
def cache(**arguments: Any) -> CacheUse:
    """Show the cache of features and thumbnails."""
    return keenlens.cache(**arguments)


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands in SHELL, as for: eval "$(keenlens completion bash)" """
    completer = get_completion_class(shell)
    assert completer
    click.echo(
        completer(click.get_current_context().find_root().command, {}, "keenlens", "_KEENLENS_COMPLETE").source()
    )


COMMANDS = (cache, completion)
