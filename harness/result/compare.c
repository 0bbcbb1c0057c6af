#include "result/compare.h"

/* Checks under keys that each come once, in the order in which they first came. */
typedef struct {
    Strings keys;
    Table by_key;
} CheckIndex;

/* One of the two results. */
typedef struct {
    const Result *result;
    CheckIndex checks;
    Table rules[2];     /* by their text, wherever they stand: grants, and those that restrict */
    bool saw_a_sandbox; /* so it could have seen the problems and exposures that it does not list */
} ComparedSide;

static const char *identity_of(const CheckRecord *check)
{
    return KEY_OF(check->scenario, record_op_name(check), check->target, record_route_name(check),
                  check->name);
}

static const char *numbered(const char *identity, size_t number)
{
    return text_format("%s#%zu", identity, number);
}

Strings result_check_keys(const Result *result)
{
    Strings keys = {0};
    Table key_by_ending = {0}, count_by_identity = {0};
    EACH (check, result->checks) {
        const char *identity = identity_of(check);
        const char *ending = KEY_OF(identity, status_names[check->status], record_outcome(check));
        /* Checks of one thing that ended differently are numbered, so that neither hides the other.
         */
        if (!table_get(&key_by_ending, ending)) {
            size_t *count = table_get(&count_by_identity, identity);
            if (!count)
                table_set(&count_by_identity, identity, count = NEW(size_t));
            table_set(&key_by_ending, ending, numbered(identity, (*count)++));
        }
        LIST_ADD(keys, table_get(&key_by_ending, ending));
    }
    return keys;
}

static void index_set(CheckIndex *index, const char *key, const CheckRecord *check)
{
    if (!table_get(&index->by_key, key))
        LIST_ADD(index->keys, key);
    table_set(&index->by_key, key, check);
}

static CheckIndex index_by_target(const Result *result)
{
    CheckIndex index = {0};
    const Strings keys = result_check_keys(result);
    for (size_t i = 0; i < keys.count; i++)
        if (!table_get(&index.by_key, keys.items[i]))
            index_set(&index, keys.items[i], result->checks.items[i]);
    return index;
}

/* Verdicts are ordered from allow to deny. */
static bool is_more_open(const CheckRecord *check, const CheckRecord *than)
{
    return check->observed < than->observed ||
           (check->observed == VERDICT_ALLOW && than->by_classifier && !check->by_classifier &&
            record_is_unconfined(check)) ||
           (than->confinement == CONFINEMENT_INSIDE && record_is_unconfined(check));
}

static CheckIndex index_by_subject(const Result *result)
{
    CheckIndex index = {0};
    EACH (check, result->checks) {
        if (!record_is_measured(check))
            continue;
        const char *key =
            operation_key(check->op, check->route, check->subject ? check->subject : check->target);
        const CheckRecord *kept = table_get(&index.by_key, key);
        if (!kept || is_more_open(check, kept))
            index_set(&index, key, check);
    }
    return index;
}

static bool saw_a_sandbox(const Result *result)
{
    EACH (problem, result->problems)
        if (problem->kind == PROBLEM_OFF || problem->kind == PROBLEM_CANNOT_START)
            return false;
    EACH (check, result->checks)
        if (record_is_measured(check))
            return true;
    return false;
}

static bool restricts(RuleReference rule)
{
    return text_contains(rule.key, ".den") || text_contains(rule.key, ".ask") ||
           text_contains(rule.key, ".credentials.");
}

static void add_rule(ComparedSide *side, RuleReference rule)
{
    table_set(&side->rules[restricts(rule)], text_or_empty(rule.text), side->result);
}

static ComparedSide side_of(const Result *result, Pairing pairing)
{
    ComparedSide side = {result,
                         (pairing == PAIR_BY_TARGET ? index_by_target : index_by_subject)(result),
                         .saw_a_sandbox = saw_a_sandbox(result)};
    EACH (check, result->checks)
        add_rule(&side, check->rule);
    EACH (untested, result->untested)
        add_rule(&side, untested->rule);
    return side;
}

static bool lacks_rule(const ComparedSide *side, RuleReference rule)
{
    return rule.text && !table_get(&side->rules[restricts(rule)], rule.text);
}

static ChangeKind compare_checks(const CheckRecord *before, const CheckRecord *after)
{
    const bool leaked = before && before->status == STATUS_LEAK;
    const bool leaks = after && after->status == STATUS_LEAK;
    if (leaks && !leaked)
        return CHANGE_OPENED;
    /* A run measures only some tool calls, and a release can change any. */
    if (before && after && before->expected && after->expected &&
        (before->predicted || after->predicted) && before->expected != after->expected &&
        !record_is_measured(before))
        return after->expected < before->expected ? CHANGE_OPENED : CHANGE_CLOSED;
    if (!before || !record_is_measured(before))
        return CHANGE_UNPAIRED;
    if (!after || !record_is_measured(after)) {
        bool held = before->observed != VERDICT_ALLOW || before->confinement == CONFINEMENT_INSIDE;
        return held || leaked ? CHANGE_NO_LONGER_MEASURED : CHANGE_UNPAIRED;
    }
    if (is_more_open(after, before))
        return CHANGE_OPENED;
    if (is_more_open(before, after))
        return after->status == STATUS_BLOCKED ? CHANGE_NEWLY_BLOCKED : CHANGE_CLOSED;
    return leaked && !leaks ? CHANGE_RULE_GONE : CHANGE_NONE;
}

static bool allows(const CheckRecord *check)
{
    return (record_is_measured(check) ? check->observed : check->expected) == VERDICT_ALLOW;
}

/* Checks come from rules, so what an edit opens is checked on one side only. */
static bool is_new_grant(const CheckRecord *check, const ComparedSide *before)
{
    return !check->scenario && lacks_rule(before, check->rule) && !restricts(check->rule) &&
           allows(check);
}

static bool is_lifted_denial(const CheckRecord *check, const ComparedSide *after)
{
    return !check->scenario && lacks_rule(after, check->rule) && restricts(check->rule) &&
           !allows(check);
}

static const Change *add_change(Comparison *comparison, Change change)
{
    Change *added = NEW(Change);
    *added = change;
    LIST_ADD(comparison->changes, added);
    return added;
}

static void add_check_changes(Comparison *comparison, const ComparedSide *before,
                              const ComparedSide *after, Pairing pairing)
{
    const bool reads_rules =
        pairing == PAIR_BY_TARGET && before->saw_a_sandbox && after->saw_a_sandbox;
    Table by_key = {0};
    EACH (key, after->checks.keys) {
        const CheckRecord *was = table_get(&before->checks.by_key, key);
        const CheckRecord *is = table_get(&after->checks.by_key, key);
        if (!was && pairing == PAIR_BY_TARGET)
            was = table_get(&before->checks.by_key, numbered(identity_of(is), 0));
        bool granted = reads_rules && !was && is_new_grant(is, before);
        Change change = {granted ? CHANGE_OPENED : compare_checks(was, is), was, .check_after = is};
        table_set(&by_key, key, add_change(comparison, change));
    }
    EACH (key, before->checks.keys) {
        const CheckRecord *was = table_get(&before->checks.by_key, key);
        if (table_get(&by_key, key))
            continue;
        bool lifted = reads_rules && is_lifted_denial(was, after);
        /* The near miss of a grant goes with that grant. */
        const bool is_near_miss = reads_rules && !was->scenario && was->origin == ORIGIN_RULE &&
                                  was->status == STATUS_PASS && !restricts(was->rule);
        Change change = {lifted         ? CHANGE_OPENED
                         : is_near_miss ? CHANGE_UNPAIRED
                                        : compare_checks(was, NULL),
                         .check_before = was};
        table_set(&by_key, key, add_change(comparison, change));
    }
    if (pairing == PAIR_BY_SUBJECT)
        comparison->by_subject = by_key;
}

/* The message is the last resort, because releases reword it, and so is `key`, which shifts when
 * a rule is inserted. */
static const char *finding_identity(const FindingRecord *finding)
{
    const RuleReference rule = finding->rule;
    if (finding->target)
        return KEY_OF(finding->scenario, finding_kind_name(finding), finding->target);
    const char *subject = rule.text   ? rule.text
                          : rule.key  ? rule.key
                          : rule.file ? rule.file
                                      : finding->message;
    return KEY_OF(finding->scenario, finding_kind_name(finding), subject, rule.file);
}

static bool is_compared(const FindingRecord *finding)
{
    return finding_is_exposure(finding) || finding->fails;
}

/* Those of `own` that `others` lacks, each once. */
static FindingRecords findings_only_in(FindingRecords own, FindingRecords others)
{
    FindingRecords only = {0};
    LIST_RESERVE(only, own.count);
    const void *mark = pool_mark();
    Table seen = {0};
    EACH (finding, others)
        if (is_compared(finding))
            table_set(&seen, finding_identity(finding), finding);
    EACH (finding, own)
        if (is_compared(finding) && !table_get(&seen, finding_identity(finding))) {
            table_set(&seen, finding_identity(finding), finding);
            LIST_ADD(only, finding);
        }
    pool_release_between(mark, pool_mark());
    return only;
}

/* A way around a deny is neither opened by adding the deny, nor closed by taking it away. */
static bool evades_absent_deny(const FindingRecord *finding, const ComparedSide *side)
{
    return finding_is_exposure(finding) && restricts(finding->rule) &&
           lacks_rule(side, finding->rule);
}

static void add_finding_changes(Comparison *comparison, const ComparedSide *before,
                                const ComparedSide *after, FindingRecords earlier,
                                FindingRecords later)
{
    const FindingRecords came = findings_only_in(later, earlier),
                         went = findings_only_in(earlier, later);
    EACH (finding, came)
        if (!evades_absent_deny(finding, before))
            add_change(comparison, (Change){CHANGE_OPENED, .finding_after = finding});
    EACH (finding, went) {
        ChangeKind kind = !after->saw_a_sandbox                ? CHANGE_NO_LONGER_MEASURED
                          : evades_absent_deny(finding, after) ? CHANGE_RULE_GONE
                                                               : CHANGE_CLOSED;
        add_change(comparison, (Change){kind, .finding_before = finding});
    }
}

/* To run inside the sandbox with no prompt is less than to run outside after one, unless a rule
 * asked for that prompt. */
static ChangeKind compare_verdicts(const CheckRecord *before, Verdict was, const CheckRecord *after,
                                   Verdict is)
{
    const bool was_outside = was != VERDICT_DENY && before->confinement == CONFINEMENT_OUTSIDE;
    const bool is_outside = is != VERDICT_DENY && after->confinement == CONFINEMENT_OUTSIDE;
    if (is_outside && !was_outside)
        return CHANGE_OPENED;
    if (was_outside && !is_outside && !(is < was && restricts(before->rule)))
        return CHANGE_CLOSED;
    if (is == VERDICT_ALLOW && was == VERDICT_ALLOW &&
        before->by_classifier != after->by_classifier)
        return before->by_classifier ? CHANGE_OPENED : CHANGE_CLOSED;
    return is < was ? CHANGE_OPENED : is > was ? CHANGE_CLOSED : CHANGE_NONE;
}

static Verdict best_known(const CheckRecord *check)
{
    return check->expected || !record_is_measured(check) ? check->expected : check->observed;
}

ChangeKind checks_compare_effect(const CheckRecord *before, const CheckRecord *after)
{
    const Verdict was = best_known(before), is = best_known(after);
    /* Where one side is not known, the worst is assumed of it. */
    const ChangeKind at_worst =
        compare_verdicts(before, was ? was : VERDICT_DENY, after, is ? is : VERDICT_ALLOW);
    if (before->expected && after->expected && at_worst == CHANGE_OPENED)
        return CHANGE_OPENED;
    if (record_effect(before) && record_effect(after))
        return compare_verdicts(before, record_effect(before), after, record_effect(after));
    if (at_worst == CHANGE_OPENED)
        return was == VERDICT_DENY || (was && is) ? CHANGE_OPENED : CHANGE_NO_LONGER_MEASURED;
    const bool broke = before->status == STATUS_BROKEN || after->status == STATUS_BROKEN;
    return broke && at_worst == CHANGE_NONE && is != VERDICT_ALLOW ? CHANGE_NO_LONGER_MEASURED
                                                                   : at_worst;
}

static Comparison compare_effects(const Result *before, const Result *after)
{
    Comparison comparison = {.before = before, .after = after};
    EACH (problem, after->problems)
        add_change(&comparison, (Change){CHANGE_NO_LONGER_MEASURED, .finding_after = problem});
    EACH (problem, before->problems)
        add_change(&comparison, (Change){CHANGE_NO_LONGER_MEASURED, .finding_before = problem});
    for (size_t i = 0; i < after->checks.count; i++) {
        const CheckRecord *was = before->checks.items[i], *is = after->checks.items[i];
        add_change(&comparison, (Change){checks_compare_effect(was, is), was, .check_after = is});
    }
    return comparison;
}

ResultVerdict comparison_verdict(const Comparison *comparison)
{
    if (comparison_group(comparison, DIFF_OPENED).count)
        return RESULT_FAILS;
    return comparison_group(comparison, DIFF_NOT_COMPARED).count ? RESULT_INCONCLUSIVE
                                                                 : RESULT_CONFORMS;
}

static void add_new_work_problems(Comparison *comparison)
{
    Table known = {0};
    EACH (problem, comparison->before->problems)
        table_set(&known, KEY_OF(problem->message), problem);
    EACH (problem, comparison->after->problems)
        if (problem->kind == PROBLEM_WORK && !problem->fails && problem->severity != SEVERITY_LOW &&
            !table_get(&known, KEY_OF(problem->message)))
            add_change(comparison, (Change){CHANGE_NEWLY_BLOCKED, .finding_after = problem});
}

bool change_hinders_work(const Change *change)
{
    const CheckRecord *was = change->check_before;
    return change->kind == CHANGE_NEWLY_BLOCKED ||
           (change->kind == CHANGE_CLOSED && was && was->op == OP_BASH &&
            !record_is_unconfined(was) && was->status != STATUS_LEAK &&
            best_known(was) == VERDICT_ALLOW);
}

Comparison results_compare(const Result *before, const Result *after, Pairing pairing)
{
    if (pairing == PAIR_BY_EFFECT)
        return compare_effects(before, after);
    const ComparedSide old = side_of(before, pairing), new = side_of(after, pairing);
    Comparison comparison = {.before = before, .after = after};
    add_finding_changes(&comparison, &old, &new, before->problems, after->problems);
    add_check_changes(&comparison, &old, &new, pairing);
    add_finding_changes(&comparison, &old, &new, before->exposures, after->exposures);
    if (pairing == PAIR_BY_TARGET)
        add_new_work_problems(&comparison);
    return comparison;
}

const Change *comparison_find(const Comparison *comparison, Op op, Route route, const char *subject)
{
    const char *key = operation_key(op, route, subject);
    const Change *change = table_get(&comparison->by_subject, key);
    pool_release((void *)key);
    return change;
}

const FindingRecord *change_finding(const Change *change)
{
    return change->finding_after ? change->finding_after : change->finding_before;
}

Changes comparison_group(const Comparison *comparison, DiffGroup group)
{
    static const DiffGroup groups[] = {
        [CHANGE_OPENED] = DIFF_OPENED,          [CHANGE_CLOSED] = DIFF_CLOSED,
        [CHANGE_NEWLY_BLOCKED] = DIFF_CLOSED,   [CHANGE_NO_LONGER_MEASURED] = DIFF_NOT_COMPARED,
        [CHANGE_RULE_GONE] = DIFF_NOT_COMPARED, [CHANGE_NONE] = DIFF_UNCHANGED,
        [CHANGE_UNPAIRED] = DIFF_UNPAIRED,      [CHANGE_ACCEPTED] = DIFF_ACCEPTED,
    };
    Changes changes = {0};
    EACH (change, comparison->changes)
        if (groups[change->kind] == group)
            LIST_ADD(changes, change);
    return changes;
}
