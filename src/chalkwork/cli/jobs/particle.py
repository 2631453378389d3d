"""Running a ready-made model through the particle filter."""

from dataclasses import replace
from typing import Any

import numpy as np

from chalkwork.cli.data import load
from chalkwork.cli.options import Results, Source
from chalkwork.cli.results import at_work, deliver, result_answer
from chalkwork.cli.rows import on_table
from chalkwork.engine import progress
from chalkwork.io.arrays import as_choice
from chalkwork.language import _
from chalkwork.models.particle import ready
from chalkwork.models.particle.filtering import particle_filter
from chalkwork.working.steps import Step


def fit(
    source: Source,
    columns: str | None,
    time: str | None,
    name: str,
    prices: bool,
    settings: dict[str, Any],
    results: Results,
) -> None:
    build = ready.MODELS[as_choice(name, "--model", list(ready.MODELS))]
    with at_work([source.file], results) as printed:
        data = load(source, columns, "numbers", {"time": time}, over_time=True, copy=bool(results.output))
        column = data.only_column()
        progress.update(_("Working"))
        with data.in_own_terms(n_particles="--particles", resampling="--resampling"):
            y = data.X.to_numpy(float)[:, 0]
            model = build(ready.log_changes(y) if prices else y)
            readings = data.X.assign(**{column: model.y})[column]
            if data.time is not None:
                readings = readings.set_axis(data.time)
            result = particle_filter(readings, **model.functions, **settings)
        added = {model.state: result.means, f"{model.state}_sd": np.sqrt(result.variances), "ess": result.ess}
        answer = result_answer(result)
        answer = replace(answer, facts={"model": name, "parameters": model.parameters, **answer.facts})
        printed.append(deliver(on_table(answer, data, lambda: added, [Step(model.description)]), results))
