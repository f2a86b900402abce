"""The recipes for discovery, and which of them a call asks for."""

from dataclasses import dataclass

from keenlens.errors import UsageError
from keenlens.training.options import Options
from keenlens.training.recipe import Rate, Recipe, within

MOST_ATOMS = 1024


@dataclass(frozen=True)
class Shape:
    """One stage: `places` squared fields on `channels` planes of `side`, each giving `block` squared cells a map."""

    side: int
    channels: int
    field: int
    places: int
    block: int
    pool: int

    @property
    def output_side(self) -> int:
        return self.places * self.block - self.pool + 1


@dataclass(frozen=True, kw_only=True)
class RicaRecipe(Recipe):
    """`docs/discover.md` explains each setting."""

    network: str = "rica"
    pretrained: bool = False
    size: int = within(24, 8, 512)
    field: int = within(20, 2, 512)
    stride: int = within(2, 1, 512)
    block: int = within(1, 1, 32)
    upper_block: int = within(4, 1, 32)
    maps: int = within(32, 1, 256)
    pool: int = within(3, 1, 9)
    normalise: bool = True
    floor: float = within(0.3, 1e-6, 100)
    sparsity: float = within(5.5, 0, 100)
    upper_sparsity: float = within(2.0, 0, 100)
    through: bool = False
    batch: int = within(100, 2, 4096)
    epochs: int = within(12, 0, 10_000)
    weight_decay: float = within(0.0, 0, 10)
    average: bool = False
    views: int = within(1, 1, 1)

    @property
    def shapes(self) -> list[Shape]:
        """A field or a pool that is larger than what it lies on shrinks to fit."""
        shapes, side, channels = [], self.size, 3
        for block in (self.block, self.upper_block, self.upper_block):
            field = min(self.field, side)
            places = (side - field) // self.stride + 1
            shapes.append(Shape(side, channels, field, places, block, min(self.pool, places * block)))
            side, channels = shapes[-1].output_side, self.maps
        return shapes

    @property
    def encoder_weights(self) -> int:
        return sum((one.places * one.block * one.field) ** 2 * one.channels * self.maps for one in self.shapes)


RICA = RicaRecipe(rate=Rate(0.14, 0.14), schedule="linear", warm_up=0.02, keep="last")
# The model file holds the encoders in float32, and cannot pass 2 GB.
_MOST_WEIGHTS = 400_000_000


def choose_recipe(options: Options) -> RicaRecipe | None:
    """None for the dictionary."""
    if options.recipe not in (None, "dictionary", "rica"):
        raise UsageError(f'There is no recipe "{options.recipe}" for discover. Choose dictionary or rica.')
    if options.recipe != "rica":
        return None
    recipe = RICA.override(options.settings)
    if recipe.network != RICA.network or recipe.pretrained or recipe.head_epochs:
        raise UsageError("rica takes no other network, pretrained weights or head. Leave that setting out.")
    if recipe.encoder_weights > _MOST_WEIGHTS:
        raise UsageError(
            f"These settings make {recipe.encoder_weights:,} encoder weights, and a model file holds "
            f"{_MOST_WEIGHTS:,}. Lower the size, field, block or maps, or raise the stride."
        )
    return recipe


def choose_atoms(options: Options) -> int | None:
    """The dictionary's one setting, if it was given."""
    if others := options.settings.keys() - {"atoms"}:
        raise UsageError(f'The dictionary has no setting "{min(others)}", only atoms. For others, add --recipe rica.')
    atoms = str(options.settings.get("atoms", "")).strip()
    if options.settings and not (atoms.isdecimal() and len(atoms) < 9 and 2 <= int(atoms) <= MOST_ATOMS):
        raise UsageError(f'The setting atoms cannot be "{atoms}". Give 2 to {MOST_ATOMS}.')
    return int(atoms) if atoms else None
