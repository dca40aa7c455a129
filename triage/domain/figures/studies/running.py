"""The job that carries out a study."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial

from django.utils import timezone

from detection.evaluation import hindsight
from detection.evaluation.basis import Basis
from detection.evaluation.comparison import trial
from detection.evaluation.comparison.columns import every_column
from detection.evaluation.comparison.standings import compare
from detection.wording import counted
from triage.domain.core.jobs.lifecycle import report_progress
from triage.domain.figures.studies.actions import variants_of
from triage.domain.figures.studies.findings import FINDINGS, Findings
from triage.domain.figures.studies.leaks import changed_columns
from triage.domain.figures.studies.material import gather_material
from triage.domain.figures.studies.replay import replay
from triage.domain.figures.threshold.calibrations import usual_capacity
from triage.models import Study
from triage.models.jobs import Job
from triage.models.studies import StudyKind


def run_study(job: Job) -> None:
    study = job.study
    carry_out = {StudyKind.REPORT: _report, StudyKind.COMPARISON: _comparison}.get(StudyKind(study.kind), replay)
    findings = carry_out(study, partial(report_progress, job))
    report_progress(job, 1)
    study.findings = FINDINGS.dump_python(findings, mode="json")
    study.save(update_fields=["findings"])


def _report(study: Study, progress: Callable[[float], None]) -> Findings:
    dataset = study.dataset
    material = gather_material(
        dataset,
        dataset.roles,
        blank_is_normal=study.blank_is_normal,
        rows=hindsight.MAX_ROWS,
        cells=hindsight.MAX_CELLS,
    )
    report = hindsight.judge_in_hindsight(
        material.data,
        dataset.ranking,
        capacity=usual_capacity(dataset),
        k=study.k,
        false_positive_rate=study.false_positive_rate,
        progress=progress,
    )
    card = report.scorecard
    point = f"the top {card.at_k[0].rows:,} rows"
    if not study.k:
        point += f": {report.capacity:,} reviews a day for {counted(report.days, 'day')}"
    return Findings(Basis(card.base_rate, point), material.notes + card.notes, report=report)


def _comparison(study: Study, progress: Callable[[float], None]) -> Findings:
    dataset, variants = study.dataset, variants_of(study)
    roles = every_column(dataset.roles, variants.values())
    material = gather_material(
        dataset, roles, blank_is_normal=study.blank_is_normal, rows=trial.MAX_ROWS, cells=trial.MAX_CELLS
    )
    planned = trial.plan_trial(material.data, assumed_rate=study.assumed_rate, k=study.k, seed=dataset.ranking.seed)
    study.plan, study.planned_at = asdict(planned.plan), timezone.now()
    study.save(update_fields=["plan", "planned_at"])
    comparison = compare(
        planned,
        dataset.ranking,
        detectors=study.detectors,
        variants=variants,
        supervised=study.supervised,
        changed=changed_columns(dataset),
        progress=progress,
    )
    card, plan = comparison.standings[0].scorecard, planned.plan
    point = (
        f"the top {card.at_k[0].rows:,} rows, and a threshold that flags {100 * plan.assumed_rate:.2g}% of validation"
    )
    return Findings(Basis(card.base_rate, point), material.notes + plan.notes + card.notes, comparison=comparison)
