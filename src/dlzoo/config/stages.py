"""What a trainer's settings may be. The values and their reasons are in configs/trainer."""

from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_serializer,
    field_validator,
    model_validator,
)

from dlzoo.config.sections import Fraction, Section, Target
from dlzoo.errors import DlzooError

Decay = Literal["constant", "linear", "cosine", "trapezoid"]
Names = Annotated[list[str], BeforeValidator(lambda x: [x] if isinstance(x, str) else x)]


class StageSettings(Section):
    rule: Target | None = None
    epochs: NonNegativeInt | Literal["auto"]
    batch_size: PositiveInt | Literal["auto"]
    shuffle: Literal["every_epoch", "once"]
    lr: PositiveFloat | Literal["auto"]
    optimizer: Target
    schedule: Decay | Target
    warmup: Fraction
    momentum: Fraction
    initial_momentum: Fraction
    initial_momentum_epochs: NonNegativeInt
    weight_decay: NonNegativeFloat
    clip: PositiveFloat | None
    patience: PositiveInt | None
    # The defaults are for stored runs that lack these keys.
    updates: PositiveInt = 2000
    watch: Literal["chief", "nll"] = "chief"
    tolerance: NonNegativeFloat = 0
    freeze: Names = []
    keep_every: PositiveInt | None = None

    @property
    def balances_classes(self) -> bool:
        return False

    def settled(self, usual_rate: float) -> Any:
        """With numbers in place of `auto`."""
        return self.model_copy(update={"lr": usual_rate} if self.lr == "auto" else {})


class BackpropSettings(StageSettings):
    label_smoothing: Fraction
    adversarial: NonNegativeFloat = 0
    class_weight: Literal["balanced"] | None = None
    clean: bool = True
    consistency: NonNegativeFloat | Literal["auto"] = 0
    consistency_step: PositiveFloat = 0.4
    entropy: NonNegativeFloat = 0.3
    base_rates: bool = False
    restart: Annotated[float, Field(ge=0, le=1)] = 0

    @property
    def balances_classes(self) -> bool:
        return self.class_weight == "balanced"


class ContrastiveSettings(StageSettings):
    gibbs_steps: PositiveInt
    persistent: bool
    # The defaults are for stored runs that lack these keys.
    sampler: Literal["gibbs", "tempering", "metropolis"] | Target = "gibbs"
    temperatures: Annotated[int, Field(ge=2)] = 10
    proposal: Literal["symmetric", "asymmetric"] = "symmetric"
    block: PositiveInt | None = 1
    centred: bool | Literal["auto"] = False
    jumps: bool = False
    tracking: NonNegativeFloat = 0
    base_rates: bool = False
    scouts: NonNegativeInt = 0
    sparsity: Fraction | None = None
    sparsity_cost: PositiveFloat = 0.5
    momentum: Fraction | Literal["auto"]  # type: ignore[assignment]

    @property
    def chains_persist(self) -> bool:
        return self.persistent or self.sampler == "tempering"

    def settled(self, usual_rate: float) -> Any:
        """Persistent chains lag behind the weights, and with momentum the two would oscillate."""
        if self.momentum != "auto":
            return super().settled(usual_rate)
        if not self.chains_persist:
            return super().settled(usual_rate).model_copy(update={"momentum": 0.9})
        still = {"momentum": 0.0, "initial_momentum": 0.0}
        return super().settled(max(usual_rate, 0.01)).model_copy(update=still)


class PretrainSettings(ContrastiveSettings):
    code_lr: PositiveFloat = 0.001


class UpDownSettings(ContrastiveSettings):
    discriminative: NonNegativeFloat = 0


class GreedySettings(Section):
    """`pretrain` holds one entry for all layers, or one for each if any setting was a list."""

    pretrain: list[PretrainSettings]
    finetune: BackpropSettings

    def for_layers(self, count: int) -> list[PretrainSettings]:
        if len(self.pretrain) not in (1, count):
            raise DlzooError(
                f"trainer.pretrain has lists of {len(self.pretrain)} values, but the model "
                f"pretrains {count} layers. Give one value, or one for each layer."
            )
        return self.pretrain if len(self.pretrain) > 1 else self.pretrain * count

    @field_validator("pretrain", mode="before")
    @classmethod
    def split_by_layer(cls, settings: Any) -> Any:
        if not isinstance(settings, dict):
            return settings
        lists = {key: each for key in settings if (each := _each_layers(key, settings[key]))}
        if len(lengths := set(map(len, lists.values()))) > 1:
            keys = " and ".join(f"trainer.pretrain.{key}" for key in lists)
            raise ValueError(f"{keys} should each have one value for each layer")
        layers = range(max(lengths, default=1))
        return [settings | {key: each[n] for key, each in lists.items()} for n in layers]

    @field_serializer("pretrain")
    def join_layers(self, layers: list[PretrainSettings]) -> dict[str, Any]:
        first, *_ = each = [layer.model_dump(by_alias=True, exclude_unset=True) for layer in layers]
        values = {key: [layer[key] for layer in each] for key in first}
        return {key: v[0] if v.count(v[0]) == len(v) else v for key, v in values.items()}


class UpDownTrainerSettings(GreedySettings):
    finetune: UpDownSettings  # type: ignore[assignment]


class BoltzmannSettings(GreedySettings, ContrastiveSettings):
    mean_field_steps: PositiveInt
    upper_scale: PositiveFloat


BUILT_IN: dict[str, tuple[str, type[Section]]] = {  # each trainer's kind, and its settings
    "dlzoo.trainers.Backprop": ("backprop", BackpropSettings),
    "dlzoo.trainers.Boltzmann": ("boltzmann", BoltzmannSettings),
    "dlzoo.trainers.Contrastive": ("contrastive", ContrastiveSettings),
    "dlzoo.trainers.Greedy": ("greedy", GreedySettings),
    "dlzoo.trainers.Perceptron": ("perceptron", StageSettings),
    "dlzoo.trainers.UpDown": ("up_down", UpDownTrainerSettings),
}


class Trainer(Target):
    """A built-in one's settings are checked here, so that torch need not load first."""

    name: str

    @model_validator(mode="before")
    @classmethod
    def check_built_in(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        # A stored run may have only its trainer's name.
        by_kind = {kind: target for target, (kind, _) in BUILT_IN.items()}
        head = {"name": values.get("name"), "_target_": by_kind.get(values.get("name", ""))}
        head |= {"_target_": values["_target_"]} if "_target_" in values else {}
        if head["_target_"] not in BUILT_IN:
            return values
        _, kind = BUILT_IN[head["_target_"]]
        settings = kind.model_validate({key: values[key] for key in values if key not in head})
        return head | settings.model_dump(by_alias=True, exclude_unset=True)


def _each_layers(key: str, value: Any) -> list[Any] | None:
    """One value for each layer, if that is what this setting holds."""
    if isinstance(value, dict) and isinstance(value.get("_target_"), list):
        return [value | {"_target_": target} for target in value["_target_"]]
    if not isinstance(value, list):
        return None
    return None if key == "freeze" and not all(isinstance(v, list) for v in value) else value
