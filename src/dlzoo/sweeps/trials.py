"""One worker of a search: it asks Optuna for trials, and trains them until the budget is spent."""

import logging
import math
import os
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import optuna
from filelock import FileLock, Timeout
from optuna.trial import Trial, TrialState
from sqlalchemy.engine import URL

from dlzoo.config.catalog import Catalog
from dlzoo.config.compose import Composer
from dlzoo.config.schema import Config
from dlzoo.config.targets import refuse_foreign_code
from dlzoo.errors import DlzooError
from dlzoo.reporting.summary import spell
from dlzoo.sweeps import report
from dlzoo.sweeps.folder import JobFolder, Pruned, SweepFolder
from dlzoo.sweeps.jobs import run_job
from dlzoo.sweeps.launching import WorkerDied
from dlzoo.sweeps.space import Space, suggest, words_for

STORAGE = "DLZOO_STORAGE"  # how workers get the URL, since submitit writes their tasks to the disk
MOST_DEATHS = 2  # of the process that trains one trial
# Trials are compared at 10% and 30% of their last stage, and each time a third go on.
FIRST_RUNG, KEEP_ONE_IN, LAST_REPORT = 10, 3, 60
REPORT_EVERY = 5  # per cent; a write to the database can take longer than an epoch
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Search:
    """All that a worker needs to know.

    Attributes:
        words: the settings that all trials share.
        metric: None is the model's chief validation metric.
        shared: whether the study is in a database, and not in a file in the sweep's folder.
    """

    sweep: SweepFolder
    words: list[str]
    space: Space
    trials: int
    metric: str | None
    prune: bool
    name: str
    shared: bool
    config_dir: str | None
    config_path: str | None
    config_name: str | None
    trusted: bool

    def configure(self, point: list[str]) -> Config:
        catalog = Catalog(self.config_dir, self.config_path, self.config_name)
        config = Composer(catalog, sweep=True, trust=True).compose([*self.words, *point])
        if not self.trusted:
            refuse_foreign_code(config)
        return config

    def study(self) -> optuna.Study:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        for _ in range(2):  # machines that start together race to make a new database's tables
            with suppress(Exception):
                return self._opened()
            time.sleep(1)
        try:
            return self._opened()
        except Exception as error:  # each database's driver has its own
            reason = str(error.__cause__ or error).partition("\n")[0]
            raise DlzooError(
                f"Can't open the study: {reason}. Check storage=URL, and install its driver."
            ) from None

    def _opened(self) -> optuna.Study:
        own = URL.create("sqlite", database=str(self.sweep.path / "study.db"))
        url = os.environ[STORAGE] if self.shared else own.render_as_string()
        waits = {"connect_args": {"timeout": 60}} if url.startswith("sqlite") else {}
        pruner = optuna.pruners.SuccessiveHalvingPruner(FIRST_RUNG, KEEP_ONE_IN)
        with self.sweep.lock("study"):
            storage = optuna.storages.RDBStorage(url, waits | {"pool_pre_ping": True})
            return optuna.create_study(
                storage=storage, study_name=self.name, pruner=pruner, load_if_exists=True
            )

    def work(self, worker: int, new_trials: bool = True) -> None:
        study = self.study()
        while claim := self._claim(study, new_trials):
            trial, lock = claim
            try:
                self._train(study, trial)
            finally:
                lock.release()

    def _claim(self, study: optuna.Study, new_trials: bool) -> tuple[Trial, FileLock] | None:
        """A trial whose worker has died, or else a new one."""
        with self.sweep.lock("study"):
            trials = study.get_trials(deepcopy=False)
            for old in trials:
                if old.state is TrialState.RUNNING and self._began_here(old.number):
                    with suppress(Timeout):
                        (lock := self.sweep.lock(old.number)).acquire(timeout=0)
                        return Trial(study, old._trial_id), lock
            if len(trials) >= self.trials or not new_trials:
                return None
            self.sweep.job(len(trials)).require_unused()
            trial = study.ask()
            (lock := self.sweep.lock(trial.number)).acquire()
            self.sweep.job(trial.number).path.mkdir(exist_ok=True)
            return trial, lock

    def _began_here(self, number: int) -> bool:
        """Otherwise it is another machine's, which does not share this folder."""
        return not self.shared or self.sweep.job(number).path.exists()

    def _train(self, study: optuna.Study, trial: Trial) -> None:
        folder, point = self.sweep.job(trial.number), self._point(study, trial)
        deaths = trial.user_attrs.get("deaths", 0)
        if folder.state == "unfinished" and deaths >= MOST_DEATHS:
            folder.record(WorkerDied(f"Its process died {deaths} times."), point)
        if folder.state == "unfinished":
            log.info(f"\nTrial {trial.number}: {' '.join(point)}")
            trial.set_user_attr("deaths", deaths + 1)  # which stands only if it is never undone
            try:
                pruner = partial(self._consider_pruning, trial)
                run_job(self.sweep, trial.number, point, partial(self.configure, point), pruner)
            finally:
                trial.set_user_attr("deaths", deaths)
        self._tell(study, trial, folder)
        print(f"Trial {trial.number} {report.outcome(folder)}  ({' '.join(point)})", flush=True)

    def _point(self, study: optuna.Study, trial: Trial) -> list[str]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # some of Optuna's versions call the liar experimental
            # A seed for each trial, or a resumed search and a second worker would repeat points.
            study.sampler = optuna.samplers.TPESampler(seed=trial.number, constant_liar=True)
            return words_for(suggest(self.space, trial))

    def _consider_pruning(self, trial: Trial, stage: Any, row: dict[str, Any]) -> None:
        """Steps are per cents of the stage, so that trials may differ in length."""
        earlier, share = (100 * n // stage.epochs for n in (row["epoch"] - 1, row["epoch"]))
        due = earlier // REPORT_EVERY < share // REPORT_EVERY and share <= LAST_REPORT
        metric = self.metric or stage.primary_key(row)
        if not (self.prune and due and metric in row):
            return
        trial.set_user_attr("epochs", [row["epoch"], stage.epochs])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # after a resume, a step may come twice
            trial.report(stage.scored.ranking.cost(metric, row[metric]), share)
        if trial.should_prune():
            raise Pruned(f"{metric} {spell(metric, row[metric])} at epoch {row['epoch']}")

    def _tell(self, study: optuna.Study, trial: Trial, folder: JobFolder) -> None:
        trial.set_user_attr("outcome", folder.state)
        if folder.state != "finished":
            # The sampler shuns what was pruned, but learns nothing from a failure.
            state = TrialState.FAIL if folder.state == "failed" else TrialState.PRUNED
            study.tell(trial, state=state)
            return
        metrics, ranking = folder.read_metrics(), folder.read_ranking()
        if (metric := self.metric or ranking.key(metrics)) not in metrics:
            known = ", ".join(name for name in metrics if name.startswith("val/"))
            raise DlzooError(f"These runs have no metric={metric}. Choose from: {known}.")
        if (first := study.user_attrs.get("metric", metric)) != metric:
            raise DlzooError(f"{first} and {metric} can't be ranked together. Search one task.")
        study.set_user_attr("metric", metric)
        trial.set_user_attr("metrics", metrics)
        value = ranking.cost(metric, metrics[metric])
        study.tell(trial, value if math.isfinite(value) else math.inf)
