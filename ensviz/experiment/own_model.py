"""Hold a user's own fitted model, with the rows on which to shrink it and test it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ensviz._utils.arrays import Floats, Ints, Labels
from ensviz._utils.errors import InputError
from ensviz._utils.lazy import cached_property
from ensviz.model import Ensemble, Tree
from ensviz.pruning.votes import Source
from ensviz.tables import Dataset
from ensviz.tables.schema.inputs import take_rows

if TYPE_CHECKING:  # scikit-learn's ensembles take a second to import, and most runs need none
    from ensviz.formats.user_model import UserModel

SEEN_ROWS = (
    "These look like rows that the model was trained on. It knows their classes by heart, so every "
    "score here is too good, and pruning has little to go on: give it rows that it has not seen."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class AnyModelData(Dataset):
    """A data set that comes with a fitted model of any kind, so that nothing is trained.

    `read_any_model` makes one. `X` is the tidied table that the pages describe, and the model
    itself takes `given`.
    """

    user_model: "UserModel"
    given: Any  # the rows as the model's first step takes them
    looks_seen: bool  # whether it seems to have been trained on these rows
    token: str  # a random stand-in for a hash, since not every model can be hashed
    file_ending: str = ".pkl"  # that of the model's own file, which a compressed copy also gets

    @cached_property
    def classes(self) -> Labels:
        """The model's classes, including any that these rows lack."""
        own = self.user_model.classes
        return super().classes if own is None else own

    @cached_property
    def has_budgets(self) -> bool:
        """Whether the model can be compressed, and written to a file whose bytes can be counted."""
        from ensviz.formats.model_files import dump_model

        try:
            dump_model(self.user_model.model, self.file_ending, self.given)
        except InputError:  # as for a step with a lambda
            return False
        return self.user_model.is_compressible

    @cached_property
    def fingerprint(self) -> str:
        """The key that identifies this model and these rows in caches."""
        return self.token


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelData(AnyModelData):
    """A data set that comes with a model whose members vote, so that it can be pruned too."""

    encoded: Any  # the rows after the model's steps, as its ensemble takes them
    ensemble: Ensemble  # the model's members, with a soft vote
    weights: Floats | None  # the members' weights, if the model has its own
    averages: bool  # whether its own `predict` is a soft vote

    def defaults(self, methods: tuple[str, ...]) -> dict[str, Any]:
        """Return settings under which the full ensemble is the user's model and all methods run."""
        refits = self.weights is None and all(isinstance(m, Tree) for m in self.ensemble.voters)
        return {
            "vote": "soft" if self.averages else "hard",
            "methods": tuple(name for name in methods if refits or name != "refit"),
        }

    def inputs(self, rows: Ints) -> Any:
        """Return these rows as the ensemble takes them."""
        return take_rows(self.encoded, rows)

    def source(self, rows: Ints) -> Source:
        """Return what a refit needs. It blends these rows before any Pipeline encodes them."""
        from ensviz.compression.user_rows import read_rows

        labels = self.classes[self.codes[rows]]
        if not self.user_model.is_compressible:
            return Source(self.ensemble, self.inputs(rows), labels)
        blended = read_rows(self.user_model, take_rows(self.given, rows))
        return Source(
            self.ensemble, blended, labels, self.user_model.ensemble.monotonic is not None
        )
