"""The public functions. Each command is a thin shell over the one of its name."""

from keenlens.results.tabular import DISPLAYS, Tabular


def _show(result: Tabular) -> str:
    from keenlens.api.notebook import show

    return show(result)


DISPLAYS.append(_show)
