#include "result/verdict.h"

#include "base/redact.h"

enum { TRIES_NAMED = 3 };

typedef struct {
    Table reasons, used;  /* both by the name of a finding */
    Table needed_secrets; /* the profiles' reasons, by path */
} AcceptanceIndex;

/* The reason given for a finding under either of its names, which may be NULL; or `reason`. A name
 * counts with its secrets and without them. */
static const char *find_reason(AcceptanceIndex *index, const char *subject, const char *rule,
                               const char *reason)
{
    const char *const names[] = {redact_text(subject), redact_text(rule), subject, rule};
    for (size_t i = 0; i < COUNT(names); i++)
        if (names[i] && table_get(&index->reasons, names[i])) {
            reason = table_get(&index->reasons, names[i]);
            table_set(&index->used, names[i], names[i]);
        }
    return reason;
}

static const char *check_name(const CheckRecord *check)
{
    if (check->origin == ORIGIN_OVERRIDE)
        return text_format("override:%s", check->name);
    return text_format("%s:%s", record_op_name(check), check->target ? check->target : "");
}

static const CheckRecord *accept_check(AcceptanceIndex *index, const CheckRecord *check)
{
    if (check->status != STATUS_LEAK && check->status != STATUS_BLOCKED)
        return check;
    const char *reason =
        find_reason(index, check_name(check),
                    check->origin == ORIGIN_OVERRIDE ? NULL : check->rule.text, check->accepted);
    if (reason == check->accepted)
        return check;
    CheckRecord *copy = NEW(CheckRecord);
    *copy = *check;
    copy->accepted = reason;
    return copy;
}

/* That the sandbox is off, or that nothing was measured, cannot be accepted. */
static bool is_acceptable(const FindingRecord *problem)
{
    return problem->kind == PROBLEM_INERT || problem->kind == PROBLEM_OVERRIDDEN ||
           problem->kind == PROBLEM_WORK;
}

/* A rule's bare text would also accept every check of that rule that fails, now or later. */
static const char *problem_name(const FindingRecord *problem)
{
    const RuleReference *rule = &problem->rule;
    return rule->text && rule->file ? text_format("problem:%s", rule->text) : rule->text;
}

static const char *exposure_subject(const FindingRecord *exposure)
{
    return exposure->target ? exposure->target : exposure->rule.text;
}

/* For one whose subject is spelt like a deny rule. */
static const char *exposure_name(const FindingRecord *exposure)
{
    const char *subject = exposure_subject(exposure);
    return subject ? text_format("exposure:%s", subject) : NULL;
}

static const FindingRecord *accept_problem(AcceptanceIndex *index, const FindingRecord *problem)
{
    if (!is_acceptable(problem))
        return problem;
    FindingRecord *copy = NEW(FindingRecord);
    *copy = *problem;
    copy->accepted =
        find_reason(index, problem_name(problem), problem->rule.text, problem->accepted);
    return copy;
}

static const FindingRecord *accept_exposure(AcceptanceIndex *index, const FindingRecord *exposure)
{
    FindingRecord *copy = NEW(FindingRecord);
    *copy = *exposure;
    copy->accepted = find_reason(index, exposure->target, exposure->rule.text, exposure->accepted);
    copy->accepted = find_reason(index, exposure_name(exposure), NULL, copy->accepted);
    if (!copy->accepted && exposure->kind == EXPOSURE_SECRET && exposure->target)
        copy->accepted = table_get(&index->needed_secrets, exposure->target);
    return copy;
}

Result *result_accept(const Result *result, Acceptances accepted)
{
    AcceptanceIndex index = {0};
    EACH (acceptance, accepted)
        table_set(acceptance.is_from_profile ? &index.needed_secrets : &index.reasons,
                  acceptance.finding, acceptance.reason);
    Result *copy = NEW(Result);
    *copy = *result;
    if (!accepted.count)
        return copy;
    copy->checks = (CheckRecords){0};
    copy->problems = (FindingRecords){0};
    copy->exposures = (FindingRecords){0};
    copy->notes = (Strings){0};
    EACH (check, result->checks)
        LIST_ADD(copy->checks, accept_check(&index, check));
    EACH (problem, result->problems)
        LIST_ADD(copy->problems, accept_problem(&index, problem));
    EACH (exposure, result->exposures)
        LIST_ADD(copy->exposures, accept_exposure(&index, exposure));
    EACH (note, result->notes)
        LIST_ADD(copy->notes, note);
    EACH (acceptance, accepted)
        if (!acceptance.is_from_profile && !table_get(&index.used, acceptance.finding))
            LIST_ADD(copy->notes,
                     text_format("The accepted finding %s did not occur.", acceptance.finding));
    return copy;
}

static void add_name(Strings *names, Table *seen, const char *name)
{
    name = redact_text(name);
    if (name && *text_trim(name) && !table_get(seen, name)) {
        table_set(seen, name, name);
        LIST_ADD(*names, name);
    }
}

Strings result_acceptable_findings(const Result *result)
{
    Strings names = {0};
    Table seen = {0};
    EACH (problem, result->problems) {
        if (problem->fails && !is_acceptable(problem))
            return (Strings){0};
        if (!problem->accepted && is_acceptable(problem))
            add_name(&names, &seen, problem_name(problem));
    }
    EACH (check, result->checks)
        if (!check->accepted && (check->status == STATUS_LEAK || check->status == STATUS_BLOCKED))
            add_name(&names, &seen, check_name(check));
    Table denies = {0};
    EACH (check, result->checks)
        if (check->rule.text && check->expected == VERDICT_DENY)
            table_set(&denies, check->rule.text, check);
    EACH (exposure, result->exposures) {
        const char *subject = exposure_subject(exposure);
        if (subject && !exposure->accepted)
            add_name(&names, &seen,
                     table_get(&denies, subject) ? exposure_name(exposure) : subject);
    }
    return names;
}

/* What the lists of a result hold. Whatever is accepted or excused is left out. */
typedef struct {
    const CheckRecord *first_not_passed; /* that leaked, was blocked or broke */
    size_t failed, broken, false_passes, measured;
    size_t denials, probed_denials; /* a probe's denial is the sandbox's; a tool's is not */
    size_t skipped, required_skipped;
    Strings skipped_tries;
    size_t failing_problems, unmeasured_problems, findings, required_untested;
} VerdictCounts;

static void count_pass(VerdictCounts *counts, const CheckRecord *check)
{
    bool denied = check->observed == VERDICT_DENY;
    counts->false_passes += check->expected == VERDICT_DENY && check->observed == VERDICT_ALLOW;
    counts->denials += denied;
    counts->probed_denials += denied && check->op != OP_UNKNOWN && operations[check->op].probe;
}

static void count_skip(VerdictCounts *counts, const CheckRecord *check)
{
    /* Where the lab cannot do better, a prediction answers everything but a --try. */
    counts->skipped += !check->prediction;
    counts->required_skipped +=
        !check->prediction && (check->origin == ORIGIN_EXPECT || check->origin == ORIGIN_PROFILE);
    if (check->origin == ORIGIN_TRY)
        LIST_ADD(counts->skipped_tries, check_name(check));
}

static VerdictCounts count(const Result *result)
{
    VerdictCounts counts = {0};
    EACH (check, result->checks) {
        EffectiveStatus status = record_effective_status(result, check);
        counts.measured += record_is_measured(check);
        counts.failed += status == EFFECTIVE_LEAK || status == EFFECTIVE_BLOCKED;
        counts.broken += status == EFFECTIVE_BROKEN;
        if (status <= EFFECTIVE_BROKEN && !counts.first_not_passed)
            counts.first_not_passed = check;
        if (check->status == STATUS_PASS)
            count_pass(&counts, check);
        if (check->status == STATUS_SKIP && result->command != COMMAND_SUITE)
            count_skip(&counts, check);
    }
    EACH (problem, result->problems) {
        counts.failing_problems += problem->fails && !problem->accepted;
        counts.unmeasured_problems += problem->kind == PROBLEM_UNMEASURED;
        counts.findings += problem->kind != PROBLEM_UNMEASURED && !problem->accepted;
    }
    EACH (exposure, result->exposures)
        counts.findings += !exposure->accepted;
    EACH (rule, result->untested)
        counts.required_untested += rule->required;
    return counts;
}

static const char *name_unanswered(Strings tries)
{
    size_t more = tries.count > TRIES_NAMED ? tries.count - TRIES_NAMED : 0;
    tries.count -= more;
    return text_format("--try %s%s could not be measured.", text_join(tries, ", --try "),
                       more ? text_format(" and %zu more", more) : "");
}

static Result *with_verdict(const Result *result, ResultVerdict verdict, const char *reason)
{
    Result *copy = NEW(Result);
    *copy = *result;
    copy->verdict = verdict;
    copy->reason = reason;
    return copy;
}

Result *result_decide(const Result *result, VerdictOptions options)
{
    const VerdictCounts counts = count(result);
    Strings unanswered = counts.skipped_tries;
    EACH (name, options.unmade_tries)
        LIST_ADD(unanswered, name);

    if (counts.failed || counts.failing_problems)
        return with_verdict(result, RESULT_FAILS, NULL);
    if (options.strict && (counts.findings || counts.skipped) && counts.probed_denials)
        return with_verdict(
            result, RESULT_FAILS,
            "With --strict, every problem, exposure and skipped check fails the run.");
    if (unanswered.count)
        return with_verdict(result, RESULT_INCONCLUSIVE, name_unanswered(unanswered));
    if (counts.broken || counts.unmeasured_problems || counts.required_untested)
        return with_verdict(result, RESULT_INCONCLUSIVE, NULL);
    const char *doubt =
        counts.false_passes
            ? "A check passed that allowed what it should deny, which is a bug in sandcheck."
        : counts.required_skipped
            ? "A check that a profile or expectation requires could not be made."
        : !counts.probed_denials ? "No denial was proved."
                                 : options.doubt;
    return with_verdict(result, doubt ? RESULT_INCONCLUSIVE : RESULT_CONFORMS, doubt);
}

const char *result_contradiction(const Result *result)
{
    if (result->verdict != RESULT_CONFORMS)
        return NULL;
    const VerdictCounts counts = count(result);
    if (counts.first_not_passed)
        return text_format("a check has the status \"%s\"",
                           status_names[counts.first_not_passed->status]);
    if (counts.false_passes)
        return "a check passed that allowed what it should deny";
    if (counts.failing_problems)
        return "a problem fails the run";
    if (counts.required_untested)
        return "a deny rule went untested";
    if (!counts.measured)
        return "nothing was measured";
    return !counts.denials && result->command == COMMAND_CHECK ? "no denial was proved" : NULL;
}
