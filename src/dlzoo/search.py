"""Search for the settings that do best on validation data.

  dlzoo search model=mlp dataset=digits trials=30
  dlzoo search model=dbn 'trainer.finetune.lr=tag(log,interval(0.001,0.1))' model.dropout=0,0.2
  dlzoo search resume=FOLDER [trials=60]

Settings are those of `dlzoo train`. One with several values is searched, and one with a single
value is fixed. If none has several, the model's own space is searched.

  space=NAME|FILE.yaml  a space from configs/search, or your own
  trials=30             the budget, shared by all workers
  metric=val/...        what to rank by; the default is the model's chief metric
  prune=true            stop trials that do badly early on
  workers=N             processes on this machine; or hydra/launcher=submitit_slurm
  storage=URL           a database that several machines share, and study=NAME within it
"""

from collections.abc import Sequence

from dlzoo.cli import add_config_flags, config_flags, make_parser, plain_errors


@plain_errors()
def main(argv: Sequence[str] | None = None) -> None:
    parser = make_parser("search", __doc__)
    add_config_flags(parser)
    arguments = parser.parse_intermixed_args(argv)

    from dlzoo.sweeps import search

    search.run(arguments.settings, config_flags(arguments), arguments.trust)


if __name__ == "__main__":
    main()
