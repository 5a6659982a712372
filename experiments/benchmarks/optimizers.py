"""What Muon costs in each default recipe that uses it: an update, against the same under AdamW.

python experiments/benchmarks/optimizers.py [--rounds 3]

"""

import argparse
from functools import partial

from timing import announce, print_header, print_row, race, timed

from dlzoo.config.compose import compose
from dlzoo.runs.building import prepare
from dlzoo.training.batches import Batches

RECIPES = ("model=lenet5 dataset=mnist", "model=lstm dataset=shakespeare", "model=lstm dataset=ptb")
STEPS = 10


def updates(settings):
    training = prepare(compose(settings.split()))
    [stage], [optimization] = training.stages, training.remaining
    batches = Batches(stage, training.data, training.augment, training.seed)
    span = batches.gather(batches.order(0)[:STEPS])
    stage.set_training_mode()
    return partial(timed, lambda: [optimization.update(x, y, n) for n, (x, y) in enumerate(span)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    announce()
    print_header("Recipe", "Default, ms", "AdamW, ms", "Ratio")
    for recipe in RECIPES:
        contenders = {"default": recipe, "AdamW": f"{recipe} trainer.optimizer=AdamW"}
        own, adamw = race({k: updates(v) for k, v in contenders.items()}, rounds).values()
        print_row(recipe, *(f"{1000 * t / STEPS:.1f}" for t in (own, adamw)), f"{own / adamw:.2f}")


if __name__ == "__main__":
    main()
