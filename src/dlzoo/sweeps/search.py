"""An adaptive search, from its command to the best trial."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any
from unittest.mock import patch

from dlzoo.config.catalog import CONFIG_FLAGS, Catalog
from dlzoo.config.compose import Composer
from dlzoo.config.overrides import (
    HYDRAS_FOLDERS,
    PATH_KEYS,
    choices,
    read_options,
    split,
    take_numbers,
    verbatim_value,
)
from dlzoo.config.paths import absolute, escaped, for_shell, short
from dlzoo.config.sameness import essentials
from dlzoo.config.schema import MOVABLE, Config
from dlzoo.config.targets import refuse_foreign_code
from dlzoo.errors import DlzooError
from dlzoo.ranking import Ranking
from dlzoo.reporting.summary import spell
from dlzoo.sweeps import report
from dlzoo.sweeps.folder import SweepFolder, require_one_place
from dlzoo.sweeps.jobs import data_of, loaded, weights_digest
from dlzoo.sweeps.launching import Launcher, WorkerDied
from dlzoo.sweeps.space import Space, corners, read_space, split_words, usual_space, words_for

if TYPE_CHECKING:
    from dlzoo.sweeps.trials import Search

OPTIONS = ("space", "trials", "metric", "prune", "storage", "study", "resume")
FOLDER_KEYS = ("output_dir", *HYDRAS_FOLDERS)
FOLDER_FLAGS = ("config_dir", "config_path")
TRIALS = 30
log = logging.getLogger(__name__)


def run(words: Sequence[str], flags: dict[str, Any], trust: bool) -> None:
    """`flags` are the arguments of a `Catalog`."""
    launcher, words = Launcher.taken_from(words)
    options = read_options([word for word in words if split(word)[0] in OPTIONS], [], OPTIONS)
    words = [_anchored(word) for word in words if split(word)[0] not in OPTIONS]
    changes = _changes(options)
    if resumed := options.get("resume"):
        sweep = SweepFolder(resumed)
        plan = _resumed_plan(sweep, words, options)
        flags = _resumed_flags(plan, flags, trust)
        composer = Composer(Catalog(**flags), sweep=True, trust=trust)
    else:
        composer = Composer(Catalog(**flags), sweep=True, trust=trust)
        plan = _new_plan(words, options, composer)
    require_one_place(possible := _possible_corners(plan["words"], plan["space"], composer))
    config, trusted = possible[0], trust or not (resumed or composer.suspicious)
    if config.dataset.arguments.get("val_size") == 0:
        raise DlzooError("A search ranks on validation data. Add dataset.val_size=0.1, or a count.")
    if not trusted:
        refuse_foreign_code(config)
    loaded.clear()
    digest = data_of(config).spec.digest  # data that won't load would use up the whole budget
    if not resumed:
        sweep = SweepFolder.made(config.output_dir, "search")
        name = options.get("study", f"{config.model.name}-{config.dataset.name}")
        plan = _merged(plan | {"name": name, "shared": "storage" in options}, sweep)
    plan |= changes | flags | {key: str(absolute(flags[key])) for key in FOLDER_FLAGS if flags[key]}
    question = {
        "settings": config.identity(),
        "data": digest,
        "first weights": weights_digest(config.init_from),
    }

    from dlzoo.sweeps.trials import STORAGE, Search  # Optuna is slow to import

    search = Search(sweep, **plan, trusted=trusted)
    with patch.dict(os.environ, {STORAGE: options.get("storage", "")}):
        _require_same_question(search, question)
        with sweep.lock("plan"):
            sweep.write_plan("search", **plan)
        _search(search, launcher.for_device(config.device))


def _search(search: "Search", launcher: Launcher) -> None:
    sweep = search.sweep
    log.info(
        f"Searching {', '.join(search.space)} in {search.trials} trials, in {short(sweep.path)}"
    )
    try:
        _launch(search, launcher)
    except (KeyboardInterrupt, SystemExit):
        go_on = for_shell(f"resume={short(sweep.path)}")
        log.info(f"The search has stopped. To continue it: python -m dlzoo.search {go_on}")
        raise
    _conclude(search)


def _anchored(word: str) -> str:
    """With any path made absolute, so that the search resumes from any folder."""
    key, value = split(word)
    if key in PATH_KEYS or (key == "dataset.target" and absolute(value).is_file()):
        paths = (verbatim_value("input", split(one)[1]) for one in choices(word))
        return f"{key}={','.join(_from_here(str(path)) if path else 'null' for path in paths)}"
    return word


def _from_here(path: str) -> str:
    if path.startswith("${"):  # which may turn out to be absolute
        return path
    return str(absolute(path)).replace(os.getcwd(), escaped(os.getcwd()), 1)  # noqa: PTH109


def _changes(options: dict[str, str]) -> dict[str, Any]:
    """The options that a search may be given anew."""
    changes = take_numbers(options, {"trials": int})
    if changes.get("trials", 1) < 1:
        raise DlzooError("trials should be 1 or more.")
    if "prune" in options:
        if options["prune"].lower() not in ("true", "false"):
            raise DlzooError(f"prune should be true or false, not '{options['prune']}'.")
        changes["prune"] = options["prune"].lower() == "true"
    if "metric" in options:
        if not options["metric"].startswith("val/"):
            raise DlzooError(
                f"metric={options['metric']} is not measured on validation data, and a search "
                "ranks on nothing else. Name one that begins with val/, or leave it out."
            )
        changes["metric"] = options["metric"]
    return changes


def _new_plan(words: list[str], options: dict[str, str], composer: Composer) -> dict[str, Any]:
    fixed, space = split_words(words)
    if "space" in options or not space:
        catalog, given = composer.catalog, {split(word)[0] for word in fixed}
        name = options.get("space") or usual_space(composer.compose(fixed), catalog)
        space = {k: v for k, v in read_space(name, catalog).items() if k not in given} | space
    if not space:
        raise DlzooError("The command fixes every setting of the space. Leave some of them out.")
    if "seed" in space:
        raise DlzooError("A search over seeds would only find a lucky one. Use train -m for seeds.")
    return {"words": fixed, "space": space}


def _possible_corners(fixed: list[str], space: Space, composer: Composer) -> list[Config]:
    """At least one of the space's two corners must give a config."""
    configs, refusal = [], ""
    for corner in corners(space):
        try:
            configs.append(composer.compose([*fixed, *corner]))
        except DlzooError as error:
            refusal = str(error)
    if configs:
        return configs
    if "valid integer" in refusal:
        refusal += " For whole numbers, write int(interval(16,64))."
    raise DlzooError(refusal)


def _merged(plan: dict[str, Any], sweep: SweepFolder) -> dict[str, Any]:
    """With what the folder holds, if a search has begun there."""
    if not (stored := sweep.read_plan("search")):
        sweep.job(0).require_unused()
    elif (stored["name"], stored["shared"]) != (plan["name"], plan["shared"]):
        where = "a database" if stored["shared"] else "that folder"
        raise DlzooError(
            f"{sweep.path} belongs to the study {stored['name']}, in {where}. "
            "Give the same storage, or another output_dir."
        )
    return {"trials": TRIALS, "metric": None, "prune": True} | stored | plan


def _require_same_question(search: "Search", question: dict[str, Any]) -> None:
    """Trials can be ranked together only if they differ in nothing but their points."""
    study, question = search.study(), question | {"space": search.space}
    first = study.user_attrs.get("question", question)
    first = first | {"settings": essentials(first["settings"])}
    metric = study.user_attrs.get("metric") if study.trials else None
    changed = [key for key in question if first.get(key, question[key]) != question[key]]
    if search.metric and metric and search.metric != metric:
        changed.append("metric")
    if changed:
        mend = "Give this one its own study=NAME." if search.shared else "Change output_dir."
        raise DlzooError(f"The study {search.name} differs in its {' and '.join(changed)}. {mend}")
    study.set_user_attr("question", question)


def _resumed_plan(sweep: SweepFolder, words: list[str], options: dict[str, str]) -> dict[str, Any]:
    if not (plan := sweep.read_plan("search")):
        raise DlzooError(f"{sweep.path} holds no search. Give the folder that the search printed.")
    given = [split(word)[0] for word in words] + list(options)
    if fixed := [k for k in given if k in ("space", "study") or k not in (*OPTIONS, *MOVABLE)]:
        raise DlzooError(f"A resumed search keeps its settings, so leave out {', '.join(fixed)}.")
    if "storage" in options and not plan["shared"]:
        raise DlzooError("This search's study is in its own folder, so leave out storage.")
    if plan["shared"] and "storage" not in options:  # a URL may hold a password
        raise DlzooError("This search's database is not kept with it. Give storage=URL again.")
    return plan | {"words": [w for w in plan["words"] if split(w)[0] not in given] + words}


def _resumed_flags(plan: dict[str, Any], given: dict[str, Any], trust: bool) -> dict[str, Any]:
    for key in FOLDER_FLAGS:
        if plan.get(key) and not (trust or given[key]):
            raise DlzooError(f"This search reads {plan[key]}. If you trust it, add --trust.")
    return {key: given[key] or plan.get(key) for key in CONFIG_FLAGS}


def _launch(search: "Search", launcher: Launcher) -> None:
    """One death takes other workers with it, so a lone worker then takes up what they had begun."""
    wanted = search.trials if launcher.workers or launcher.name == "joblib" else 1
    workers, recovering, before = list(range(launcher.at_once(wanted))), False, None
    while True:
        work = partial(search.work, new_trials=not recovering)
        try:
            launcher.run(work, [0] if recovering else workers, search.sweep)
        except WorkerDied as death:
            if before == (now := [(t.state, t.user_attrs) for t in search.study().trials]):
                raise DlzooError(f"The workers can't start: {death.__cause__}") from None
            log.info("A worker has died. Its trial goes on from the last checkpoint.")
            recovering, before = True, now
            continue
        if not recovering:
            return
        recovering = False


def _conclude(search: "Search") -> None:
    trials = (study := search.study()).trials
    states = Counter(trial.user_attrs.get("outcome", "still running") for trial in trials)
    counted = ", ".join(f"{count} {state}" for state, count in states.most_common())
    if not (finished := [t for t in trials if "metrics" in t.user_attrs and t.value is not None]):
        reasons = {search.sweep.job(trial.number).reason for trial in trials}
        raise DlzooError("\n  ".join([f"No trial finished ({counted}):", *sorted(reasons)[:5]]))
    if any(search.sweep.job(trial.number).state == "finished" for trial in finished):
        report.publish(search.sweep.path)
    log.info(f"\n{len(trials)} trials: {counted}")
    _show_saving([trial.user_attrs for trial in trials])
    best = min(finished, key=lambda trial: trial.value or 0)
    metrics = best.user_attrs["metrics"]
    ranked_by = study.user_attrs["metric"]
    shown = filter(None, [ranked_by, Ranking(ranked_by.partition("/")[2], []).key(metrics, "test")])
    scores = ", ".join(f"{name} {spell(name, metrics[name])}" for name in shown)
    log.info(f"Best on validation: trial {best.number}, with {scores}")
    path = search.sweep.job(best.number).path
    log.info(f"Run folder: {short(path) if path.exists() else 'on another machine'}\nTo repeat it:")
    print(_command_for(search, words_for(best.params)))


def _command_for(search: "Search", point: list[str]) -> str:
    """The command that trains one trial alone, somewhere other than in the search's folder."""
    command = ["python", "-m", "dlzoo.train"]
    for flag in CONFIG_FLAGS:
        if value := getattr(search, flag):
            command += [f"--{flag.replace('_', '-')}", value]
    for word in search.words:
        key, value = split(word)
        if key not in FOLDER_KEYS:
            command.append(word)
        elif "${" in value:  # it may be the only use of a +key
            command.append(f"output_dir={value}-best")
    return for_shell(*command, *point)


def _show_saving(trials: list[dict[str, Any]]) -> None:
    judged = [t for t in trials if "epochs" in t and t.get("outcome") in ("finished", "pruned")]
    if saved := sum(t["epochs"][1] - t["epochs"][0] for t in judged if t["outcome"] == "pruned"):
        log.info(f"Pruning saved {saved:,} of {sum(t['epochs'][1] for t in judged):,} epochs")
