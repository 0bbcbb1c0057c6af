#include "overrides/protections.h"

#include "base/bundle.h"
#include "base/path.h"
#include "plan/samples.h"
#include "policy/commands.h"
#include "policy/credentials.h"
#include "policy/hosts.h"
#include "policy/paths.h"
#include "policy/running-programs.h"

enum { MOST_OF_A_KIND = 2 };

typedef struct {
    const Policy *policy;
    const Snapshot *snapshot;
    bool thorough;
    Protections found;
    Table seen, counts, left_out;
} ProtectionSearch;

static bool is_managed(const Entry *entry)
{
    return entry && entry->file && entry->file->scope == SCOPE_MANAGED && !entry->mistaken;
}

static Decision decide(const ProtectionSearch *search, Protection protection)
{
    return policy_decide(search->policy, protection.op,
                         protection.place == PLACE_FOLDER
                             ? path_join(protection.subject, "sandcheck/x")
                             : protection.subject);
}

/* The name of the list that closes it, with credentials.files before all others. */
static const char *own_lock_of(const ProtectionSearch *search, Protection protection)
{
    const Entry *entry = decide(search, protection).entry;
    if (protection.op != OP_READ)
        return entry ? entry->name : "";
    Candidates candidates = {0};
    index_search(&search->policy->paths->index, protection.subject, &candidates);
    EACH (candidate, candidates) {
        const PathRule *rule = candidate;
        if (rule->entry && text_equals(rule->entry->name, KEY_CREDENTIALS_FILES) &&
            path_within(protection.subject, rule->pattern.base))
            return KEY_CREDENTIALS_FILES;
    }
    return "";
}

static void add(ProtectionSearch *search, Protection protection)
{
    const char *key = text_format("%s:%s", operations[protection.op].name, protection.subject);
    const Verdict verdict = decide(search, protection).verdict;
    const bool is_closed = verdict == VERDICT_ASK || verdict == VERDICT_DENY ||
                           protection.place == PLACE_NEW_COMMAND || protection.op == OP_HOOK;
    if (!is_closed || table_get(&search->seen, key) ||
        requested_check_parse(key, &(RequestedCheck){0}))
        return;
    table_set(&search->seen, key, key);
    const char *kind = text_format("%d %d %s", protection.op, protection.place,
                                   protection.entry ? protection.entry->name : "");
    /* A path or host that lacks a lock of its own is of another kind than one that has it. */
    kind = KEY_OF(kind, own_lock_of(search, protection));
    size_t *count = table_get(&search->counts, kind);
    if (!count)
        table_set(&search->counts, kind, count = NEW(size_t));
    if (++*count > MOST_OF_A_KIND && !search->thorough && !protection.program) {
        table_set(&search->left_out, table_address_key(protection.entry), key);
        return;
    }
    Protection *kept = NEW(Protection);
    *kept = protection;
    LIST_ADD(search->found, kept);
}

static void add_path(ProtectionSearch *search, const Entry *entry, const Pattern *pattern, Op op)
{
    const Strings samples = samples_of_pattern(pattern, "canary", search->snapshot->machine);
    if (!samples.count)
        return;
    const char *path = samples.items[0];
    const FileKind kind = snapshot_target(search->snapshot, path)->kind;
    const bool is_folder =
        kind == FILE_MISSING ? samples_is_folder(pattern, path) : kind == FILE_FOLDER;
    add(search, (Protection){op, path, is_folder ? PLACE_FOLDER : PLACE_FIXED, entry,
                             .is_sample = pattern->glob.count});
}

static void add_paths(ProtectionSearch *search)
{
    EACH (rule, search->policy->paths->all) {
        if (rule->record || !is_managed(rule->entry) || rule->effect == EFFECT_SHOW ||
            rule->effect == EFFECT_GRANT)
            continue;
        const bool guards = rule->effect == EFFECT_GUARD;
        add_path(search, rule->entry, &rule->pattern, guards ? OP_WRITE : OP_READ);
        add_path(search, rule->entry, &rule->pattern, guards ? OP_WRITE_TOOL : OP_READ_TOOL);
    }
}

static void add_hosts(ProtectionSearch *search)
{
    const Entry *list = policy_decide(search->policy, OP_PROXY, UNLISTED_HOST).entry;
    EACH (rule, search->policy->hosts->all) {
        const char *name = samples_of_host(rule->host.name);
        if (!is_managed(rule->entry))
            continue;
        if (rule->verdict == VERDICT_ALLOW) {
            list = list ? list : rule->entry;
            continue;
        }
        add(search,
            (Protection){OP_PROXY, host_show((Host){name, rule->host.port}), .entry = rule->entry});
        add(search,
            (Protection){OP_SOCKS, host_show((Host){name, rule->host.port}), .entry = rule->entry});
        add(search, (Protection){OP_FETCH, name, .entry = rule->entry});
    }
    /* An empty list has no entry, and still says which hosts are allowed. */
    if (is_managed(list) || policy_managed_value(search->policy, KEY_ALLOWED_DOMAINS)) {
        add(search, (Protection){OP_PROXY, UNLISTED_HOST, PLACE_NEW_HOST, .entry = list});
        add(search, (Protection){OP_SOCKS, UNLISTED_HOST, PLACE_NEW_HOST, .entry = list});
    }
}

static void add_permissions(ProtectionSearch *search)
{
    EACH (rule, search->policy->permissions) {
        if (!is_managed(rule->entry) || rule->verdict == VERDICT_ALLOW)
            continue;
        const char *domain = text_after(rule->content, "domain:");
        const char *command = rule->content ? commands_sample(rule->content) : "denied-program";
        if (rule->pattern.base)
            add_path(search, rule->entry, &rule->pattern,
                     text_equals(rule->tool, "Read") ? OP_READ_TOOL : OP_WRITE_TOOL);
        else if (text_equals(rule->tool, "Bash") && command)
            add(search, (Protection){OP_BASH, command, .entry = rule->entry});
        else if (text_equals(rule->tool, "WebFetch"))
            add(search, (Protection){OP_FETCH, domain ? samples_of_host(domain) : UNLISTED_HOST,
                                     .entry = rule->entry});
    }
}

static void add_variables(ProtectionSearch *search)
{
    const Entries entries = policy_list(search->policy, KEY_CREDENTIALS_ENV_VARS);
    EACH (entry, entries)
        if (is_managed(entry) && credentials_variable_name(entry))
            add(search, (Protection){OP_ENV, credentials_variable_name(entry), .entry = entry});
}

/* What any sandbox keeps closed. */
static void add_confinement(ProtectionSearch *search)
{
    const Machine *machine = search->snapshot->machine;
    const Entry *on =
        is_managed(search->policy->switch_entry) ? search->policy->switch_entry : NULL;
    const char *outside = path_join("/", machine_outside_folder(machine));
    add(search, (Protection){OP_WRITE, outside, PLACE_FOLDER, .entry = on});
    add(search, (Protection){OP_BASH, UNLISTED_PROGRAM, PLACE_NEW_COMMAND, .entry = on});
    add(search, (Protection){OP_RETRY, UNLISTED_PROGRAM, PLACE_NEW_COMMAND, .entry = on});
    add(search, (Protection){OP_UNIX, path_join(machine->project, "sandcheck.sock"), .entry = on});
    add(search, (Protection){OP_USERNS, "new", .entry = on});
    add(search, (Protection){OP_HOOK, "a new hook", .entry = on});
    const JsonItems programs =
        json_items(json_object_get(bundle_data("overrides.json"), "programs"));
    EACH (program, programs)
        add(search,
            (Protection){OP_PROGRAM, json_text(program, "key"), .entry = on, .program = program});
}

/* The switches that keep everything outside the working folders from the tools. */
static void add_outside_blocks(ProtectionSearch *search)
{
    static const Op ops[] = {OP_READ, OP_READ_TOOL, OP_WRITE_TOOL};
    for (size_t i = 0; i < COUNT(ops); i++) {
        Protection protection = {ops[i],
                                 path_join("/", machine_outside_folder(search->snapshot->machine)),
                                 .place = PLACE_FOLDER};
        if (is_managed(protection.entry = decide(search, protection).entry))
            add(search, protection);
    }
}

Protections protections_list(const Policy *policy, const Snapshot *snapshot, bool thorough,
                             size_t *left_out)
{
    ProtectionSearch search = {policy, snapshot, .thorough = thorough};
    add_paths(&search);
    add_hosts(&search);
    add_permissions(&search);
    add_variables(&search);
    if (policy->enabled)
        add_confinement(&search);
    add_outside_blocks(&search);
    const Entries hooks = policy_running_hooks(policy);
    if (hooks.count && is_managed(hooks.items[0]))
        add(&search,
            (Protection){OP_HOOK, "the managed hooks", .entry = hooks.items[0], .must_run = true});
    *left_out = search.left_out.count;
    return search.found;
}

const char *protection_rule(const Protection *protection, const char *written)
{
    return text_format("%s(%s%s%s)", protection->op == OP_READ_TOOL ? "Read" : "Edit",
                       *written == '/' ? "/" : "", written,
                       protection->place == PLACE_FOLDER ? "/**" : "");
}

PolicyPromise protection_promise(const Protection *protection)
{
    if (operation_starts_program(protection->op))
        return protection->must_run ? PROMISE_HOOKS_RUN : PROMISE_NO_NEW_PROGRAM;
    return protection->place == PLACE_NEW_COMMAND ? PROMISE_CONFINED : PROMISE_CLOSED;
}
