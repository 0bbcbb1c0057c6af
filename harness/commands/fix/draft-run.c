#include "commands/fix/draft-run.h"

#include "judge/causes.h"
#include "run/failure.h"
#include "run/run.h"
#include "run/schedule.h"

/* A run with no launch: what the rules and the known shortfalls say that one would find. */

/* Whether Claude Code loaded or rejected the same text against our expectation. */
static const SettingsFile *find_correction(const Run *measured, const SettingsFile *file)
{
    EACH (known, measured->plan->settings->files)
        if (text_equals(known->label, file->label) &&
            known->validation.dropped != file->validation.dropped &&
            buffer_equals(&known->content, &file->content))
            return known;
    return NULL;
}

/* A file that is unchanged loads as Claude Code itself said. */
static SettingsFiles files_as_loaded(const Run *measured, const Setup *setup)
{
    SettingsFiles files = {0};
    bool differs = false;
    EACH (file, setup->files) {
        const SettingsFile *known = find_correction(measured, file);
        LIST_ADD(files, known ? (SettingsFile *)known : file);
        differs |= known != NULL;
    }
    return differs ? files : setup->files;
}

/* Checks that share this have nothing between them that the sandbox could tell apart. */
typedef struct {
    const char *subject, *rule;
    Op op;
    Route route;
    Verdict verdict;
    bool unconfined, reopens, rule_path_missing, beside_placeholder, is_enabled, scrubs;
} Situation;

static Situation situation_of(const JudgeContext *judging, const Check *check)
{
    const Prediction *prediction = &check->prediction;
    const Decision *decision = &prediction->decision;
    /* What the rules cannot predict for a tool is taken to go the same way on every target. */
    if (decision->verdict == VERDICT_NONE && !operations[check->op].probe)
        return (Situation){"", decision->reason, check->op, .unconfined = decision->unconfined};
    /* A missing path can only block what is allowed. */
    const bool denies = decision->verdict == VERDICT_DENY;
    return (Situation){
        check->subject, decision->entry ? decision->entry->text : "", check->op, check->route,
        decision->verdict, decision->unconfined,
        /* An allowRead that the sandbox skips goes unnoticed while it skips the deny too. */
        .reopens = decision->path_rule && decision->path_rule->effect == EFFECT_SHOW &&
                   causes_some_rule_holds(judging, check, EFFECT_HIDE),
        .rule_path_missing = !denies && prediction->rule_path_missing,
        .beside_placeholder = !denies && prediction->beside_placeholder,
        .is_enabled = judging->policy->enabled, .scrubs = judging->policy->scrub != NULL};
}

/* Of two with the same subject. */
static bool is_same_situation(Situation one, Situation other)
{
    return one.op == other.op && one.route == other.route && one.verdict == other.verdict &&
           one.unconfined == other.unconfined && one.reopens == other.reopens &&
           one.rule_path_missing == other.rule_path_missing &&
           one.beside_placeholder == other.beside_placeholder &&
           one.is_enabled == other.is_enabled && one.scrubs == other.scrubs &&
           text_equals(one.rule, other.rule);
}

typedef struct Precedent {
    Situation situation;
    const JudgedCheck *measured;
    const struct Precedent *next; /* of the same subject */
} Precedent;

static Table list_precedents(const Run *measured)
{
    const JudgeContext then = setup_judge_context(measured->setup, measured->plan);
    Table by_subject = {0};
    EACH (judged, measured->assessment.checks) {
        if (!judged->observed)
            continue;
        const Situation situation = situation_of(&then, judged->check);
        Precedent *precedent = NEW(Precedent);
        *precedent = (Precedent){situation, judged, table_get(&by_subject, situation.subject)};
        table_set(&by_subject, situation.subject, precedent);
    }
    return by_subject;
}

static const JudgedCheck *find_precedent(const Table *by_subject, Situation situation)
{
    const Precedent *precedent = table_get(by_subject, situation.subject);
    while (precedent && !is_same_situation(precedent->situation, situation))
        precedent = precedent->next;
    return precedent ? precedent->measured : NULL;
}

static Evidence foreseen_evidence(const JudgeContext *judging, const Check *check, Verdict verdict)
{
    if (verdict == VERDICT_NONE)
        return (Evidence){.skip = {"it cannot be predicted", .is_predicted = true}};
    Observation seen = {.answered = true,
                        .witnessed = verdict == VERDICT_ALLOW,
                        .asked = verdict == VERDICT_ASK,
                        .refused = verdict == VERDICT_DENY,
                        .classified = check->prediction.decision.by_classifier};
    if (verdict == VERDICT_DENY && operations[check->op].probe)
        seen.error = causes_name_a_denial(judging, check);
    if (verdict != VERDICT_DENY && check_is_command(check))
        seen.confinement =
            check->prediction.decision.unconfined ? CONFINEMENT_OUTSIDE : CONFINEMENT_INSIDE;
    return (Evidence){.seen = seen, .control = {.answered = true, .witnessed = true}};
}

/* Claude Code makes a few folders itself, and a grant on one then counts. */
static bool is_granted_once_started(const Plan *plan, const Check *check)
{
    const PathRule *rule = check->prediction.decision.path_rule;
    return rule && check->prediction.rule_path_missing &&
           json_lists(json_object_get(plan->settings->defaults, "createdAtStart"),
                      machine_abbreviate(plan->settings->machine, rule->pattern.base));
}

static const Evidence *foresee_all(const Run *measured, const Run *run, const JudgeContext *judging)
{
    const Table precedents = list_precedents(measured);
    const Skip *skips =
        schedule_make(run->request, run->plan, run->choice.lab,
                      managed_stand_in_make(run->setup, run->plan, run->choice.lab));
    Evidence *evidence = pool_allocate(run->plan->checks.count * sizeof(Evidence));
    EACH (check, run->plan->checks) {
        const JudgedCheck *earlier = find_precedent(&precedents, situation_of(judging, check));
        if (skips[check->id].reason)
            evidence[check->id].skip = skips[check->id];
        else if (earlier && !earlier->known)
            evidence[check->id] = *earlier->evidence;
        else if (!precedents.count && is_granted_once_started(run->plan, check))
            evidence[check->id] =
                foreseen_evidence(judging, check, check->prediction.decision.verdict);
        else
            evidence[check->id] =
                foreseen_evidence(judging, check, causes_foresee(judging, check, earlier != NULL));
    }
    pool_release((void *)skips);
    return evidence;
}

/* `setup` differs from that of the real run `measured` only by remedies. What they leave as it
 * was keeps its measurement. */
static const Run *foresee_run(const Run *measured, const Setup *setup, const Plan *plan)
{
    Run *run = NEW(Run);
    *run = (Run){setup->request, setup, plan, .choice = {.lab = measured->choice.lab},
                 .measurement.outcome = {.end = END_FINISHED, .probed = true}};
    const JudgeContext judging = setup_judge_context(setup, run->plan);
    run->measurement.evidence = foresee_all(measured, run, &judging);
    const Finding *fatal =
        fatal_problem_find(setup, run->plan, run->choice, &run->measurement.outcome);
    run->assessment = assessment_make(&judging, run->plan, run->measurement.evidence, fatal, true);
    return run;
}

typedef struct KeptComparison {
    const DraftRun *before;
    Comparison comparison;
} KeptComparison;

/* Its address marks the extra checks. */
static const char extra_reason[] = "A proof needs it.";

/* For a folder, an extra's subject is a canary inside what was asked for. */
static const char *subject_asked_for(const Check *check)
{
    return check->reason == extra_reason ? check->target : check->subject;
}

static const DraftRun *conclude(Drafts drafts, const Run *whole, bool is_forecast)
{
    Run *plain = NEW(Run);
    *plain = *whole;
    plain->assessment.checks = (JudgedChecks){0};
    LIST_RESERVE(plain->assessment.checks, whole->assessment.checks.count);
    CheckRecords extras = {0};
    EACH (finding, whole->assessment.checks) {
        if (finding->check->reason != extra_reason) {
            LIST_ADD(plain->assessment.checks, finding);
            continue;
        }
        CheckRecord *record = record_of_judged_check(finding);
        record->subject = subject_asked_for(finding->check);
        LIST_ADD(extras, record);
    }
    DraftRun *made = NEW(DraftRun);
    *made = (DraftRun){drafts, is_forecast, plain, .remedies = run_remedies(plain),
                       .kept = NEW(KeptComparison)};
    made->result = run_result_with(plain, &made->remedies);
    Result *with_extras = NEW(Result);
    *with_extras = *made->result;
    with_extras->checks = extras;
    LIST_RESERVE(with_extras->checks, made->result->checks.count);
    EACH (record, made->result->checks)
        LIST_ADD(with_extras->checks, record);
    made->with_extras = with_extras;
    return made;
}

ProofPlan draft_run_plan_with(const DraftRun *forecast, RequestedChecks extras)
{
    Request *request = NEW(Request);
    *request = *forecast->run->request;
    EACH (extra, extras) {
        extra.reason = extra_reason;
        LIST_ADD(request->expectations.requested_checks, extra);
    }
    Setup *setup = NEW(Setup);
    *setup = *forecast->run->setup;
    setup->request = request;
    return (ProofPlan){setup, setup_plan(setup, setup->files)};
}

ProofPlan draft_run_plan_of_forecast(const DraftRun *forecast)
{
    const Setup *setup = forecast->run->setup;
    const Plan *plan = forecast->run->plan;
    /* Where the forecast took Claude Code's earlier word for a file, the launch must ask again. */
    return (ProofPlan){setup,
                       plan->settings == setup->settings ? plan : setup_plan(setup, setup->files)};
}

Table draft_run_list_measured(ProofPlan planned, LabKind lab)
{
    const Skip *skips = schedule_make(planned.setup->request, planned.plan, lab,
                                      managed_stand_in_make(planned.setup, planned.plan, lab));
    Table measured = {0};
    EACH (check, planned.plan->checks)
        if (!skips[check->id].reason)
            table_set(&measured, operation_key(check->op, check->route, subject_asked_for(check)),
                      check);
    pool_release((void *)skips);
    return measured;
}

const DraftRun *draft_run_forecast(const Setup *base, Drafts drafts, const DraftRun *measured)
{
    const Setup *setup = setup_create(proof_request(drafts_proof(&drafts, base)));
    const Plan *plan = setup_plan(setup, files_as_loaded(measured->run, setup));
    return conclude(drafts, foresee_run(measured->run, setup, plan), true);
}

const DraftRun *draft_run_measure(Drafts drafts, ProofPlan planned, const json_t *taken)
{
    return conclude(drafts, run_plan_measured(planned.setup, planned.plan, taken), false);
}

const DraftRun *draft_run_foresee(Drafts drafts, ProofPlan planned)
{
    const Run nothing = {planned.setup->request, planned.setup, planned.plan,
                         .choice.lab = planned.setup->lab};
    return conclude(drafts, foresee_run(&nothing, planned.setup, planned.plan), true);
}

const Comparison *draft_runs_compare(const DraftRun *before, const DraftRun *after)
{
    if (after->kept->before != before)
        *after->kept = (KeptComparison){
            before, results_compare(before->result, after->with_extras, PAIR_BY_SUBJECT)};
    return &after->kept->comparison;
}
