"""The parts that every kind of setting is made of."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

DECLARATIONS = ("trainers", "needs", "has", "not_for")  # of what pairs with what
Fraction = Annotated[float, Field(ge=0, lt=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Target(Section):
    """A class or function by its dotted name; all other keys are its arguments."""

    model_config = ConfigDict(extra="allow")
    dotted_name: str = Field(alias="_target_")

    @property
    def arguments(self) -> dict[str, Any]:
        bookkeeping = {"dotted_name", "name", "binarize", *DECLARATIONS}
        return self.model_dump(exclude=bookkeeping, exclude_unset=True)
