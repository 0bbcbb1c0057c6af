/* Drafts, and what a check makes of them: by a launch, or by a forecast. */
#pragma once

#include "drafts/draft.h"
#include "result/compare.h"
#include "run/result.h"

typedef struct {
    Drafts drafts;
    bool is_forecast;
    const Run *run; /* this, the remedies and the result are those that `check` would have */
    Remedies remedies;
    const Result *result;
    const Result *with_extras; /* the same with the checks that only a proof asked for */
    struct KeptComparison *kept;
} DraftRun;

/* Of the forecast's settings. `extras` ride on the same launch. */
ProofPlan draft_run_plan_with(const DraftRun *forecast, RequestedChecks extras);
/* With no extras. A plan is most of the cost of a run, so that of the forecast serves again. */
ProofPlan draft_run_plan_of_forecast(const DraftRun *forecast);
/* The operation_key() of each check that a launch in `lab` would make. */
Table draft_run_list_measured(ProofPlan planned, LabKind lab);

/* `planned` is the plan of `drafts`. `taken` is as for run_plan_measured(). */
const DraftRun *draft_run_measure(Drafts drafts, ProofPlan planned, const json_t *taken);
/* A forecast from the rules alone, before anything has been launched. */
const DraftRun *draft_run_foresee(Drafts drafts, ProofPlan planned);
/* `measured` is the latest real run. */
const DraftRun *draft_run_forecast(const Setup *base, Drafts drafts, const DraftRun *measured);
/* By subject, and with the extras of `after`. The answer is kept for the next call. */
const Comparison *draft_runs_compare(const DraftRun *before, const DraftRun *after);
