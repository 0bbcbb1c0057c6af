/* Remedies for exposures: a function for each kind that a deny, an ask or a switch closes. */
#include "base/path.h"
#include "policy/commands.h"
#include "policy/hosts.h"
#include "policy/tools.h"
#include "policy/wildcards.h"
#include "remedy/denies.h"
#include "remedy/mounts.h"

typedef struct {
    Proposer *proposer;
    Table checks;     /* an exposure's identity to the Checks that show it */
    Table rules;      /* an entry's address to its PathRuleList */
    Table hosts;      /* an entry's address to its HostRule */
    Table exceptions; /* each folder in which a written rule opens something to commands */
    bool may_block_writes;
} ExposureIndex;

static const char *identity_of(const Finding *exposure)
{
    return text_format("%s %s", finding_kinds[exposure->kind].id, exposure->target);
}

/* An allow rule for a place outside would stop working, and so would the user's own choice. */
static bool may_block_outside_writes(const Policy *policy)
{
    const Settings *settings = policy->settings;
    EACH (rule, policy->permissions)
        if (rule->verdict == VERDICT_ALLOW && text_equals(rule->tool, "Edit") &&
            rule->pattern.base && !tools_in_working_folder(policy, rule->pattern.base))
            return false;
    return !policy_value(policy, KEY_BLOCK_WRITES_OUTSIDE) &&
           release_matches(settings->platform_release,
                           json_object_get(settings->keys, KEY_BLOCK_WRITES_OUTSIDE));
}

static ExposureIndex index_plan(Proposer *proposer)
{
    const Plan *plan = proposer->plan;
    ExposureIndex index = {proposer, .may_block_writes = may_block_outside_writes(plan->policy)};
    EACH (check, plan->checks) {
        if (!check->exposure)
            continue;
        const char *key = identity_of(check->exposure);
        Checks *checks = table_get(&index.checks, key);
        if (!checks)
            table_set(&index.checks, key, checks = NEW(Checks));
        LIST_ADD(*checks, check);
    }
    EACH (rule, plan->policy->paths->all) {
        if (rule->record)
            continue;
        const char *key = table_address_key(rule->entry);
        PathRuleList *rules = table_get(&index.rules, key);
        if (!rules)
            table_set(&index.rules, key, rules = NEW(PathRuleList));
        LIST_ADD(*rules, rule);
        for (const char *folder = rule->pattern.base;
             (rule->effect == EFFECT_SHOW || rule->effect == EFFECT_GRANT) &&
             !table_get(&index.exceptions, folder);
             folder = path_parent(folder))
            table_set(&index.exceptions, folder, rule);
    }
    EACH (rule, plan->policy->hosts->all)
        table_set(&index.hosts, table_address_key(rule->entry), rule);
    return index;
}

/* One exposure, with the checks that show it. If none does, one stands for what the rules say. */
typedef struct {
    const ExposureIndex *index;
    Proposer *proposer;
    const Finding *exposure;
    Checks checks;
} Exposed;

static const char *describe_exposure(const Finding *exposure)
{
    return finding_kinds[exposure->kind].category == EXPOSURE_UNSEEN
               ? text_format("%s (unseen)", exposure->target)
               : text_format("%s is exposed", exposure->target);
}

/* Exposures with the same `name` share their remedy. */
static Remedy *shared_remedy(const Exposed *exposed, const char *name, const char *finding)
{
    const Finding *exposure = exposed->exposure;
    Remedy *remedy = proposer_remedy(exposed->proposer, REMEDY_FOR_EXPOSURE, name,
                                     finding ? finding : describe_exposure(exposure));
    remedy->subject = exposure->target;
    proposer_cover_exposure(exposed->proposer, remedy, exposure);
    return remedy;
}

static Remedy *with_goals(const Exposed *exposed, Remedy *remedy, Verdict wanted)
{
    EACH (check, exposed->checks)
        remedy_add_goal(remedy, check, wanted);
    return remedy;
}

/* All the ways to one secret have one remedy. */
static Remedy *own_remedy(const Exposed *exposed)
{
    const Finding *exposure = exposed->exposure;
    const bool is_secret = finding_kinds[exposure->kind].category == EXPOSURE_SECRET;
    return shared_remedy(
        exposed, is_secret && exposed->checks.count ? exposure->target : identity_of(exposure),
        NULL);
}

static Remedy *set_switch(const Exposed *exposed, const char *key, bool value)
{
    Remedy *remedy = with_goals(exposed, shared_remedy(exposed, key, NULL), VERDICT_DENY);
    proposer_set(exposed->proposer, remedy, NULL, key, json_boolean(value));
    return remedy;
}

static void leave_open(const Exposed *exposed)
{
    with_goals(exposed, own_remedy(exposed), VERDICT_DENY);
}

/* The target is the key, and no probe shows what it does. */
static void flip_key(const Exposed *exposed)
{
    const Finding *exposure = exposed->exposure;
    set_switch(exposed, exposure->target, !exposure->entry)->proof = PROOF_UNLISTED;
}

static void forbid_retries(const Exposed *exposed)
{
    set_switch(exposed, KEY_ALLOW_UNSANDBOXED_COMMANDS, false);
}

static void deny_variable(const Exposed *exposed)
{
    denies_add(exposed->proposer, with_goals(exposed, own_remedy(exposed), VERDICT_DENY), NULL,
               OP_ENV, exposed->exposure->target);
}

/* Gives a sandbox key's deny its twin among the permission rules. */
static void bind_file_tool(const ExposureIndex *index, Remedy *remedy, const PathRule *rule, Op op)
{
    Proposer *proposer = index->proposer;
    const SettingsFile *file = rule->entry->file;
    const Pattern *pattern = &rule->pattern;
    if (!pattern->glob.count && path_within(proposer->machine->project, pattern->base) &&
        !text_equals(proposer->machine->project, pattern->base)) {
        denies_block_outside(proposer, remedy, file, op == OP_READ_TOOL);
    } else if (table_get(&index->exceptions, pattern->base)) {
        remedy->advice = "A rule for the tools has no exceptions, and you open a part of this "
                         "again. Add one for each folder in it that matters.";
    } else if (!pattern->glob.count) {
        denies_add(proposer, remedy, file, op, rule->written);
    } else if (op == OP_READ_TOOL && mounts_searches(pattern)) {
        LIST_ADD(proposer->patterns,
                 (WantedPattern){
                     remedy, EFFECT_HIDE, *pattern,
                     .rule = denies_rule_for(proposer, file, op, denies_pattern_text(pattern))});
    }
}

static void bind_file_tools(const Exposed *exposed)
{
    Remedy *remedy = with_goals(exposed, own_remedy(exposed), VERDICT_DENY);
    const PathRuleList *rules =
        table_get(&exposed->index->rules, table_address_key(exposed->exposure->entry));
    EACH (rule, *rules)
        bind_file_tool(exposed->index, remedy, rule, exposed->exposure->op);
}

static void bind_fetch(const Exposed *exposed)
{
    const Entry *entry = exposed->exposure->entry;
    const HostRule *rule = table_get(&exposed->index->hosts, table_address_key(entry));
    Remedy *remedy = with_goals(exposed, own_remedy(exposed), VERDICT_DENY);
    if (!rule->host.port)
        denies_add(exposed->proposer, remedy, entry->file, OP_FETCH, rule->host.name);
}

/* A missing path is protected by a placeholder, which also blocks a missing folder above it. And in
 * a home that is writable throughout, no list of missing start-up files is complete. */
static bool is_worth_protecting(const Proposer *proposer, const char *path)
{
    const Plan *plan = proposer->plan;
    const char *in_home = path_join(proposer->machine->home, "sandcheck-write");
    return snapshot_file(plan->snapshot, path)->kind != FILE_MISSING ||
           (snapshot_file(plan->snapshot, path_parent(path))->kind != FILE_MISSING &&
            policy_decide(plan->policy, OP_WRITE, in_home).verdict != VERDICT_ALLOW);
}

static void close_path(Proposer *proposer, Remedy *remedy, const Check *check)
{
    const char *path = check_real_place(check);
    const char *reason = path_within(proposer->machine->project, path)
                             ? "it holds the project"
                             : denies_would_break(proposer, path);
    const bool writes = operations[check->op].writes;
    if (reason)
        remedy->advice = text_format("%s is not %s for you, since %s. The choice is yours.",
                                     machine_abbreviate(proposer->machine, path),
                                     writes ? "protected" : "hidden", reason);
    else if (writes && !is_worth_protecting(proposer, path))
        remedy->why_left = "It does not exist yet, so only a narrower write grant closes it well.";
    else
        denies_add(proposer, remedy, NULL, writes ? OP_WRITE_TOOL : OP_READ, path);
}

static void deny_paths(const Exposed *exposed)
{
    Remedy *remedy = with_goals(exposed, own_remedy(exposed), VERDICT_DENY);
    EACH (check, exposed->checks)
        close_path(exposed->proposer, remedy, check);
}

/* A deny would bind commands too, and so undo a mask. */
static void keep_secret_from_read_tool(const Exposed *exposed)
{
    const Finding *exposure = exposed->exposure;
    if (!exposure->subject ||
        !paths_find(exposed->proposer->plan->policy, EFFECT_MASK, exposure->subject))
        deny_paths(exposed);
    else
        denies_add_ask(exposed->proposer, with_goals(exposed, own_remedy(exposed), VERDICT_ASK),
                       OP_READ_TOOL, exposure->subject);
}

static void close_channel(const Exposed *exposed)
{
    static const char key[] = KEY_ALLOW_ALL_UNIX_SOCKETS;
    const Op op = exposed->checks.items[0]->op;
    if (op == OP_UNIX && policy_switch(exposed->proposer->plan->policy, key))
        set_switch(exposed, key, false);
    else if (operations[op].writes)
        deny_paths(exposed);
    else
        leave_open(exposed);
}

/* No list of the files that run outside is complete, and the block needs none. Elsewhere a rule
 * asks: a deny would bind commands too, and put a placeholder in git's way. */
static void keep_code_from_tools(const Exposed *exposed)
{
    Proposer *proposer = exposed->proposer;
    const char *path = exposed->exposure->subject;
    if (!exposed->index->may_block_writes ||
        tools_in_working_folder(proposer->plan->policy, path)) {
        Remedy *remedy = shared_remedy(exposed, KEY_ASK_RULES,
                                       "The tools can change files that run outside the sandbox");
        denies_add_ask(proposer, with_goals(exposed, remedy, VERDICT_ASK), OP_WRITE_TOOL, path);
        return;
    }
    Remedy *remedy = shared_remedy(exposed, KEY_BLOCK_WRITES_OUTSIDE,
                                   "The tools can change start-up files outside the project");
    if (!remedy->goals.count)
        LIST_ADD(remedy->goals,
                 (RemedyGoal){OP_WRITE_TOOL, ROUTE_DIRECT,
                              machine_outside_canary(proposer->machine), VERDICT_DENY});
    proposer_set(proposer, with_goals(exposed, remedy, VERDICT_DENY), NULL,
                 KEY_BLOCK_WRITES_OUTSIDE, json_true());
    remedy->limit = "The tools then change no file outside the project, and none of Claude Code's "
                    "settings. Open a folder to them with /add-dir.";
}

static void block_outside_writes(const Exposed *exposed)
{
    if (exposed->index->may_block_writes)
        keep_code_from_tools(exposed);
    else
        with_goals(exposed,
                   shared_remedy(exposed, exposed->exposure->target,
                                 "The tools can change files outside the project"),
                   VERDICT_DENY);
}

/* A closed list takes no host from a project, so those that work today move to the user's file. */
static void close_host_list(const Exposed *exposed)
{
    Proposer *proposer = exposed->proposer;
    Remedy *remedy =
        with_goals(exposed, shared_remedy(exposed, KEY_STRICT_ALLOWLIST, NULL), VERDICT_DENY);
    const Plan *plan = proposer->plan;
    const SettingsFile *file = proposer_file_for(proposer, NULL, KEY_STRICT_ALLOWLIST);
    if (!release_matches(plan->settings->platform_release,
                         json_object_get(plan->settings->keys, KEY_STRICT_ALLOWLIST))) {
        remedy->advice = "Upgrade Claude Code: this release cannot close its list of hosts.";
        return;
    }
    proposer_set(proposer, remedy, NULL, KEY_STRICT_ALLOWLIST, json_true());
    bool copies = false;
    EACH (rule, plan->policy->hosts->all)
        if (rule->verdict == VERDICT_ALLOW && entry_is_from_project(rule->entry)) {
            proposer_put(
                proposer, remedy,
                (ListItem){file, KEY_ALLOWED_DOMAINS, json_from_text(host_show(rule->host))},
                (ListItem){0});
            copies = true;
        }
    remedy->limit = text_format(
        "A new host is then refused with no prompt: add it to %s in %s.%s", KEY_ALLOWED_DOMAINS,
        file->label,
        copies ? " A project's own list no longer counts, so this one's hosts are copied there, "
                 "and hold in every project."
               : "");
}

/* The allow rule that an ask rule with this pattern would beat, or NULL. */
static const Entry *find_allow_within(const Policy *policy, const Entry *exclusion)
{
    Wildcards pattern = {0};
    wildcards_add(&pattern, exclusion->text, exclusion);
    EACH (rule, policy->permissions) {
        const char *sample =
            rule->verdict == VERDICT_ALLOW && rule->content && text_equals(rule->tool, "Bash")
                ? commands_sample(rule->content)
                : NULL;
        if (sample && wildcards_find(&pattern, sample))
            return rule->entry;
    }
    return NULL;
}

/* The command needs its way out, so it keeps that, and a person is asked in every mode. */
static void ask_before_exclusion(const Exposed *exposed)
{
    Proposer *proposer = exposed->proposer;
    Remedy *remedy = own_remedy(exposed);
    const Check *check = exposed->checks.items[0];
    const Policy *policy = proposer->plan->policy;
    const Entry *exclusion = exposed->exposure->entry;
    if (find_allow_within(policy, exclusion) ||
        (!exposed->exposure->is_latent &&
         policy_decide(policy, OP_BASH, check->subject).verdict != VERDICT_ALLOW))
        return;
    remedy_add_goal(remedy, check, VERDICT_ASK);
    proposer_put(proposer, remedy,
                 (ListItem){proposer_file_for(proposer, NULL, KEY_ASK_RULES), KEY_ASK_RULES,
                            json_from_text(text_format("Bash(%s)", exclusion->text))},
                 (ListItem){0});
    remedy->is_partial = true;
    remedy->limit = "It still runs outside the sandbox, after your yes.";
}

static void (*const closers[KIND_COUNT])(const Exposed *exposed) = {
    [KIND_SECRET_FILE] = deny_paths,
    [KIND_SECRET_FOR_READ_TOOL] = keep_secret_from_read_tool,
    [KIND_SECRET_VARIABLE] = deny_variable,
    [KIND_MISS_IN_HOME] = deny_paths,
    [KIND_UNLISTED_HOST] = close_host_list,
    [KIND_NAMED_HOST] = close_host_list,
    [KIND_ASKED_RETRY] = forbid_retries,
    [KIND_UNASKED_RETRY] = forbid_retries,
    [KIND_APPROVED_RETRY] = forbid_retries,
    [KIND_EXCLUSION] = ask_before_exclusion,
    [KIND_READ_TOOL_UNBOUND] = bind_file_tools,
    [KIND_WRITE_TOOL_UNBOUND] = bind_file_tools,
    [KIND_FETCH_UNBOUND] = bind_fetch,
    [KIND_CODE_FOR_COMMANDS] = deny_paths,
    [KIND_CODE_FOR_TOOLS] = keep_code_from_tools,
    [KIND_OUTSIDE_WRITES] = block_outside_writes,
    [KIND_OPEN_CHANNEL] = close_channel,
    [KIND_WEAKENING] = flip_key,
    [KIND_NO_FILE_LIMITS] = flip_key,
    [KIND_MAY_RUN_UNCONFINED] = flip_key,
};

static Checks checks_of(const ExposureIndex *index, const Finding *exposure)
{
    const Checks *planned = table_get(&index->checks, identity_of(exposure));
    Checks checks = planned ? *planned : (Checks){0};
    if (planned || !exposure->subject)
        return checks;
    Check *check = NEW(Check);
    *check = (Check){.op = exposure->op, .subject = exposure->subject};
    LIST_ADD(checks, check);
    return checks;
}

void propose_for_exposures(Proposer *proposer)
{
    if (!proposer->assessment->exposures.count)
        return;
    const ExposureIndex index = index_plan(proposer);
    EACH (exposure, proposer->assessment->exposures) {
        const Exposed exposed = {&index, proposer, exposure, checks_of(&index, exposure)};
        if (exposure->amendment)
            proposer_adopt(proposer, own_remedy(&exposed), exposure->amendment);
        else
            (closers[exposure->kind] ? closers[exposure->kind] : leave_open)(&exposed);
    }
}
