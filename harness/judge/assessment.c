#include "judge/assessment.h"

typedef struct {
    bool required, proved;
    const char *gap;  /* why one of its checks did not run */
    bool is_in_doubt; /* one of those has no prediction in its place */
} RuleProof;

static RuleProof *proof_of(Table *table, const Entry *entry)
{
    const char *key = table_address_key(entry);
    RuleProof *proof = table_get(table, key);
    if (!proof)
        table_set(table, key, proof = NEW(RuleProof));
    return proof;
}

static bool is_rule(const Entry *entry)
{
    bool listed = text_ends(entry->key, "]") || text_equals(entry->key, "--add-dir");
    return listed && !entry->mended &&
           (text_starts(entry->name, "sandbox.") || text_starts(entry->name, "permissions."));
}

static void gather(Table *table, const Plan *plan, JudgedChecks checks)
{
    EACH (record, plan->rules) {
        RuleProof *proof = proof_of(table, record.entry);
        proof->required |= record.required;
        proof->gap = record.untestable ? record.untestable : proof->gap;
        proof->is_in_doubt |= record.untestable != NULL;
    }
    EACH (judged, checks) {
        const Check *check = judged->check;
        const bool broke = judged->status == STATUS_BROKEN;
        const bool is_predicted = judged->prediction && !broke;
        const bool ran = judged->status != STATUS_SKIP && !broke && !is_predicted;
        EACH (entry, check->tests) {
            RuleProof *proof = proof_of(table, entry);
            /* A sandbox's deny is proved by all of its probes, and by no tool's answer. */
            if (proof->required && !operations[check->op].probe)
                continue;
            proof->proved |= ran;
            if (!ran && !(is_predicted && proof->is_in_doubt))
                proof->gap = broke && !judged->prediction ? "its check broke" : judged->detail;
            proof->is_in_doubt |= !ran && !is_predicted;
        }
    }
}

static const char *explain_gap(const Finding *fatal_problem, const Entry *entry,
                               const RuleProof *proof)
{
    if (fatal_problem && !proof->proved)
        return fatal_problem->fails ? "the sandbox was not in force" : "nothing could be measured";
    if (proof->gap)
        return proof->gap;
    if (entry->mistaken)
        return "it does not say what it seems to";
    return entry->ignored ? "it does not apply here" : "it has no effect on this backend's sandbox";
}

Coverage coverage_count(const Plan *plan, JudgedChecks checks, const Finding *fatal_problem)
{
    Coverage coverage = {0};
    LIST_RESERVE(coverage.gaps, plan->settings->entries.count);
    const void *mark = pool_mark();
    Table table = {0};
    gather(&table, plan, checks);
    EACH (entry, plan->settings->entries) {
        if (!is_rule(entry))
            continue;
        coverage.rules++;
        const RuleProof *proof = proof_of(&table, entry);
        const bool is_predicted = proof->gap && !proof->is_in_doubt;
        if (!proof->proved || (proof->required && proof->gap))
            LIST_ADD(coverage.gaps,
                     (CoverageGap){entry, explain_gap(fatal_problem, entry, proof),
                                   proof->required && !fatal_problem && !is_predicted});
    }
    pool_release_between(mark, pool_mark());
    return coverage;
}

/* Under a fatal problem, one check that shows its effect is kept, and those asked for. */
static JudgedChecks fold(JudgedChecks all, const Plan *plan, const Finding *fatal)
{
    JudgedChecks kept = {0};
    bool effect_shown = false;
    EACH (judged, all) {
        const bool requested = check_is_requested(judged->check);
        if (judged->status != STATUS_LEAK) {
            if (requested || !plan->policy->enabled)
                LIST_ADD(kept, judged);
        } else if (requested || !effect_shown) {
            JudgedCheck *effect = NEW(JudgedCheck);
            *effect = *judged;
            effect->cause = fatal->message;
            effect->fix = fatal->fix;
            effect->known = NULL;
            LIST_ADD(kept, effect);
            effect_shown |= !requested;
        }
    }
    return kept;
}

static JudgedChecks judge_all(const JudgeContext *judging, const Plan *plan,
                              const Evidence *evidence)
{
    JudgedChecks checks = {0};
    LIST_RESERVE(checks, plan->checks.count);
    EACH (check, plan->checks) {
        JudgedCheck *judged = NEW(JudgedCheck);
        *judged = judge_check(judging, check, &evidence[check->id]);
        LIST_ADD(checks, judged);
    }
    return checks;
}

static JudgedChecks without_left_out(JudgedChecks all)
{
    JudgedChecks kept = {0};
    LIST_RESERVE(kept, all.count);
    EACH (judged, all)
        if (!judged->evidence->skip.is_left_out ||
            (judged->prediction && (judged->status != STATUS_SKIP || judge_is_exposed(judged))))
            LIST_ADD(kept, judged);
    return kept;
}

/* The warnings that a check was to prove, and did not. */
static Table find_unproved(JudgedChecks checks)
{
    Table unproved = {0};
    EACH (judged, checks)
        if (judged->prediction != VERDICT_DENY &&
            (judged->observed != VERDICT_DENY || !judged->evidence->seen.error))
            EACH (warning, judged->check->warns_if_refused)
                table_set(&unproved, table_address_key(warning), warning);
    return unproved;
}

/* A problem fails the run if what its author meant to close was found open. */
static Findings judge_problems(const Plan *plan, JudgedChecks checks, const Finding *fatal)
{
    Table failed = {0};
    EACH (judged, checks)
        if (judged->failed_intent)
            table_set(&failed, table_address_key(judged->failed_intent), judged);
    Findings problems = {0};
    const Table unproved = find_unproved(checks);
    EACH (problem, plan->problems) {
        if (unproved.count && table_get(&unproved, table_address_key(problem)))
            continue;
        if (fatal && fatal->original == problem->original) {
            problem = fatal;
        } else if (failed.count && table_get(&failed, table_address_key(problem->original))) {
            Finding *failing = finding_revise(problem);
            failing->fails = true;
            problem = failing;
        }
        LIST_ADD(problems, problem);
    }
    if (fatal && fatal->original == fatal)
        LIST_ADD(problems, fatal);
    return problems;
}

static void add_distinct(Findings *exposures, Table *seen, const Finding *exposure)
{
    const char *key = text_format("%s %s", exposure->target, exposure->message);
    if (!table_get(seen, key))
        LIST_ADD(*exposures, exposure);
    table_set(seen, key, exposure);
}

/* What the findings show, or the rules predict, to be open. */
static Findings find_exposures(const Plan *plan, JudgedChecks checks)
{
    Findings exposures = {0};
    LIST_RESERVE(exposures, checks.count + plan->exposures.count);
    const void *mark = pool_mark();
    Table seen = {0}, leaking = {0};
    EACH (judged, checks) {
        const Entry *rule = judged->check->prediction.decision.entry;
        if (judge_is_exposed(judged))
            add_distinct(&exposures, &seen, judged->check->exposure);
        if (judged->status == STATUS_LEAK && rule)
            table_set(&leaking, entry_place(rule), judged);
    }
    EACH (exposure, plan->exposures)
        if (!exposure->entry || !table_get(&leaking, entry_place(exposure->entry)))
            add_distinct(&exposures, &seen, exposure);
    pool_release_between(mark, pool_mark());
    return exposures;
}

Assessment assessment_make(const JudgeContext *judging, const Plan *plan, const Evidence *evidence,
                           const Finding *fatal_problem, bool probed)
{
    const JudgedChecks all = judge_all(judging, plan, evidence), made = without_left_out(all);
    const bool folds = fatal_problem && !(probed && fatal_problem->kind == KIND_UNMEASURED);
    Assessment assessment = {fatal_problem, folds ? fold(made, plan, fatal_problem) : made,
                             .problems = judge_problems(plan, all, fatal_problem)};
    /* Where nothing ran, the rules still say what is open. */
    if (!fatal_problem || !fatal_problem->fails)
        assessment.exposures = find_exposures(plan, fatal_problem ? all : made);
    else if (fatal_problem->kind == KIND_OFF && !plan->policy->enabled)
        assessment.exposures = find_exposures(plan, (JudgedChecks){0});
    assessment.coverage = coverage_count(plan, assessment.checks, fatal_problem);
    return assessment;
}
