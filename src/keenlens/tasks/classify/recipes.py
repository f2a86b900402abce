"""The classifier's recipes, and which of them a call asks for."""

from keenlens.errors import UsageError
from keenlens.tasks.classify.earlier import Earlier
from keenlens.tasks.classify.settings import ClassifierRecipe
from keenlens.training.options import OWN_NETWORK, Options
from keenlens.training.recipe import Rate

RECIPES = {
    "finetune": ClassifierRecipe(),
    # The classic lesson, with everything that it did not use turned off.
    "resnet": ClassifierRecipe(
        size=224,
        balance=False,
        fit_head=False,
        head_epochs=4,
        epochs=2,
        rate=Rate(1e-4, 1e-3),
        schedule="one-cycle",
        warm_up=0.25,
        smoothing=0,
        average=False,
        keep="last",
        views=1,
    ),
}


def choose_recipe(options: Options, earlier: Earlier | None, fallback: str | None = None) -> ClassifierRecipe | None:
    """None if the call asks for no particular network."""
    if options.points:
        raise UsageError("Points can be chosen only from point labels, and these are classes. Leave them out.")
    inherited = earlier.recipe if earlier else None
    name = options.recipe or ("finetune" if options.settings or options.network is not None else fallback)
    if name is None and inherited is None:
        return None
    if options.recipe not in (None, *RECIPES):
        raise UsageError(f'There is no recipe "{options.recipe}". Choose {" or ".join(RECIPES)}.')
    recipe = inherited if inherited and not options.recipe else RECIPES[str(name)]
    if inherited:
        recipe = recipe.override({"network": inherited.network, "size": inherited.size, "zoom": inherited.zoom})
    recipe = recipe.override({**options.settings, **({} if options.network is None else {"network": OWN_NETWORK})})
    if earlier and (inherited is None or inherited.network != recipe.network):
        raise UsageError(
            f"{earlier.folder}: trained {inherited.network if inherited else 'no network'}, "
            f"so {recipe.network} cannot start from it. Leave out --from, or the recipe and its settings."
        )
    if recipe.network == OWN_NETWORK and options.network is None:
        raise UsageError("That run trained your own module. Pass it again: keenlens.train(..., network=module).")
    return recipe


def recipes() -> ClassifierRecipe:
    """One that takes any valid setting, to check a call's before work begins."""
    return ClassifierRecipe(head_epochs=1)
