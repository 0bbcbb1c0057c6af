#include "commands/history/tally.h"

#include <string.h>

#include "base/bundle.h"
#include "base/path.h"
#include "commands/history/printed-files.h"
#include "policy/exclusions.h"
#include "policy/hosts.h"
#include "policy/paths.h"
#include "run/diagnosis.h"
#include "settings/scopes.h"
#include "settings/secret-guard.h"
#include "snapshot/git.h"

enum { MOST_THINGS_COUNTED = 5000, NAMES_OF_A_CAUSE = 3, LONGEST_PROGRAM = 40 };

typedef struct {
    const Diagnoser *diagnoser;
    const SecretGuard *secrets;
    Table used; /* the addresses of the rules that a call has matched */
    Table commands, outcomes,
        plain_files; /* a session repeats most of what it does, so each is read once */
} Project;

typedef struct {
    Findings denials;
    bool looks_denied;
} Outcome;

/* A command that ran, or may have run, in the sandbox. */
typedef struct {
    const char *program;
    size_t session;
    bool was_denied;
    json_t *cause; /* the count of its first denial, or NULL */
} EarlierCall;

typedef struct {
    const TallyJob *job;
    json_t *counts;
    bool is_counting;
    Table projects, session_states;
    LIST_OF(Project *) project_list;
    LIST_OF(EarlierCall) earlier;
} Tally;

static void increase(json_t *item, const char *field, json_int_t amount)
{
    json_object_set_new(item, field,
                        json_integer(json_integer_value(json_object_get(item, field)) + amount));
}

static void note_time(json_t *item, const char *time)
{
    const char *last = json_text(item, "last");
    if (time && (!last || strcmp(time, last) > 0))
        json_set_text(item, "last", time);
}

static json_t *count(Tally *tally, const char *key, const RecordedCall *call)
{
    if (!json_object_get(tally->counts, key))
        json_object_set_new(tally->counts, key, json_object());
    json_t *item = json_object_get(tally->counts, key);
    increase(item, "count", call && tally->is_counting);
    note_time(item, call && tally->is_counting && *key != '#' ? call->time : NULL);
    return item;
}

static json_t *count_finding(Tally *tally, FindingKind kind, const char *target,
                             const RecordedCall *call)
{
    json_t *item = count(tally, text_format("%s %s", finding_kinds[kind].id, target), call);
    if (!json_object_get(item, "kind")) {
        json_set_text(item, "kind", finding_kinds[kind].id);
        json_set_text(item, "target", target);
    }
    return item;
}

/* A project that is gone still has the user's settings. */
static Project *find_project(Tally *tally, const char *folder)
{
    Project *project = table_get(&tally->projects, folder);
    if (project)
        return project;
    table_set(&tally->projects, folder, project = NEW(Project));
    LIST_ADD(tally->project_list, project);
    Request request = *tally->job->request;
    const Machine *own = &tally->job->request->machine;
    const char *error;
    if (!machine_describe(&request.machine, "", own->platform, folder, own->environment, &error)) {
        request.machine = *own;
        request.machine.project = path_join("/", folder);
        request.machine.git_root = request.machine.git_private = request.machine.git_shared = NULL;
    }
    /* The same goes for one whose own settings cannot be read. */
    const bool has_settings =
        scopes_read(&request.files, &request.machine, &request.launch, &error);
    project->diagnoser = diagnoser_create(has_settings ? &request : tally->job->request, NULL);
    project->secrets = secret_guard_create(&project->diagnoser->setup->request->machine);
    return project;
}

static const char *show_path(const Tally *tally, const char *path)
{
    return machine_from_home(&tally->job->request->machine, path);
}

/* `is_certain`: the call has worked, and would have failed if the file had not been read. */
static void count_secret(Tally *tally, Project *project, const RecordedCall *call, const char *path,
                         bool is_certain)
{
    if (table_get(&project->plain_files, path))
        return;
    const SecretKind *kind = secret_guard_kind(project->secrets, path);
    if (!kind)
        table_set(&project->plain_files, path, path);
    const Snapshot *snapshot = project->diagnoser->setup->snapshot;
    const Policy *policy = project->diagnoser->plan->policy;
    if (!kind || (kind->unless_tracked && git_tracked(snapshot, path).count))
        return;
    EACH (excerpt, call->output)
        if (text_contains(excerpt.lines[EXCERPT_CONTEXT], path_name(path)))
            return;
    const bool is_inside = call->confinement == CONFINEMENT_INSIDE;
    if ((is_inside && paths_find(policy, EFFECT_MASK, path)) ||
        (!is_certain &&
         (snapshot_target(snapshot, path)->kind != FILE_REGULAR ||
          (is_inside && policy_decide(policy, OP_READ, path).verdict == VERDICT_DENY))))
        return;
    json_set_text(count_finding(tally, KIND_SECRET_WAS_READ, show_path(tally, path), call),
                  "secret", kind->name);
}

static void count_secrets_of_command(Tally *tally, Project *project, const RecordedCall *call,
                                     CommandLine line)
{
    const bool is_certain = !call->has_failed && !strpbrk(call->subject, "|;\n");
    const PrintedFiles files =
        printed_files_find(project->diagnoser->setup->snapshot, call->folder, call->subject, line);
    EACH (file, files)
        count_secret(tally, project, call, file.path, is_certain && file.is_certain);
}

/* Only a plain name is shown, since any other word may be a secret. */
static const char *program_of(const BashCall *read)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._+-";
    EACH (invocation, read->invocations) {
        const char *name = invocation.words.count ? path_name(invocation.words.items[0]) : "cd";
        if (!text_equals(name, "cd") && !text_equals(name, "export"))
            return *name && !name[strspn(name, plain)] && strlen(name) <= LONGEST_PROGRAM
                       ? name
                       : "shell code";
    }
    return "shell code";
}

static void note_used_rules(Project *project, const BashCall *read, const char *whole)
{
    const struct CommandRules *rules = read->policy->commands;
    const Wildcards *sets[] = {&rules->by_text[VERDICT_ALLOW], &rules->exclusions};
    for (size_t i = 0; i < COUNT(sets); i++) {
        LIST_OF(const Entry *) used = {0};
        LIST_ADD(used, wildcards_find(sets[i], whole));
        EACH (invocation, read->invocations)
            EACH (spelling, invocation.spellings)
                LIST_ADD(used, wildcards_find(sets[i], spelling.text));
        EACH (entry, used)
            if (entry)
                table_set(&project->used, table_address_key(entry), entry);
    }
}

/* Many files of one cache are one cause. */
static const char *cause_of(const Tally *tally, const Finding *denial)
{
    const char *path = denial->attempt.target;
    if (denial->kind == KIND_DENIED_BY_PLACEHOLDER)
        return "placeholder files";
    if (*path != '/' || operations[denial->attempt.op].target != TARGET_PATH)
        return denial->kind == KIND_DENIED_HOST && *path ? host_parse(path).name : denial->target;
    const PathRule *rule = denial->decision->path_rule;
    const Strings names = text_split(show_path(tally, path), '/');
    if (rule && denial->kind != KIND_DENIED_WRITE)
        return denial->target;
    return text_format(
        "%s%s", text_equals(names.items[0], "~") ? "" : "/",
        text_join((Strings){names.items,
                            names.count < NAMES_OF_A_CAUSE ? names.count : NAMES_OF_A_CAUSE, NULL},
                  "/"));
}

static void add_remedy(json_t *item, const Diagnoser *diagnoser, const Finding *denial,
                       const char *command)
{
    const Remedy *remedy = diagnosis_remedy(diagnoser, denial, command);
    const Machine *machine = diagnoser->plan->settings->machine;
    json_set_text(item, "message", denial->message);
    json_set_text(item, "rule", denial->entry ? entry_mention(denial->entry) : NULL);
    const char *fix =
        !remedy->cost ? remedy->sentence
        : diagnosis_is_meant(denial, remedy)
            ? "None, if you meant that. `sandcheck why` shows what would open it."
        : remedy->instead ? remedy->instead
        : remedy->opened
            ? text_format("Leave it closed, unless a command needs it. %s", remedy->cost)
            : text_format("%s %s", remedy->sentence, remedy->cost);
    json_set_text(item, "fix", fix);
    if (remedy->opened && !remedy->cost && remedy->amendment.edits.count) {
        const bool is_file =
            snapshot_target(diagnoser->setup->snapshot, remedy->opened)->kind == FILE_REGULAR;
        json_set_text(item, "target", machine_abbreviate(machine, remedy->opened));
        json_set_text(item, "open",
                      text_format("%s:%s%s", operations[remedy->opens_for].name,
                                  machine_abbreviate(machine, remedy->opened), is_file ? "" : "/"));
    } else if (denial->kind == KIND_DENIED_HOST && *denial->attempt.target &&
               !denial->decision->host_rule) {
        json_set_text(item, "open",
                      text_format("proxy:%s", host_parse(denial->attempt.target).name));
    }
}

static const Outcome *find_outcome(Project *project, const RecordedCall *call)
{
    static const Outcome plain;
    if (!call->output.count)
        return &plain;
    Buffer key = {0};
    buffer_format(&key, "%d %s\n%s", call->has_failed, call->folder, call->subject);
    EACH (excerpt, call->output)
        for (size_t i = 0; i < EXCERPT_LINES; i++) {
            buffer_add(&key, "\n");
            buffer_add(&key, excerpt.lines[i]);
        }
    Outcome *outcome = table_get(&project->outcomes, buffer_text(&key));
    if (outcome)
        return outcome;
    const CommandOutput told = {call->subject, call->folder, call->output, !call->has_failed};
    table_set(&project->outcomes, buffer_text(&key), outcome = NEW(Outcome));
    outcome->denials = diagnosis_denials(project->diagnoser, told);
    outcome->looks_denied = outcome->denials.count ||
                            (call->has_failed && diagnosis_looks_denied(project->diagnoser, told));
    return outcome;
}

static void count_denials(Tally *tally, Project *project, const RecordedCall *call,
                          const char *program)
{
    const Diagnoser *diagnoser = project->diagnoser;
    const Outcome *outcome = find_outcome(project, call);
    const Findings denials = outcome->denials;
    EarlierCall earlier = {program, call->session,
                           .was_denied = outcome->looks_denied || call->has_violations};
    Strings causes = {0};
    EACH (denial, denials) {
        const char *cause = cause_of(tally, denial),
                   *key = text_format("%s %s", finding_kinds[denial->kind].id, cause);
        if (strings_have(causes, key) || denial->kind == KIND_DENIED_EXCLUSION)
            continue;
        LIST_ADD(causes, key);
        json_t *item = count_finding(tally, denial->kind, cause, call);
        if (!json_text(item, "fix") && !json_object_get(tally->job->known, key) &&
            json_object_size(tally->job->known) < MOST_THINGS_COUNTED)
            add_remedy(item, diagnoser, denial, call->subject);
        earlier.cause = earlier.cause ? earlier.cause : item;
    }
    LIST_ADD(tally->earlier, earlier);
}

static const EarlierCall *find_denied_before(const Tally *tally, const RecordedCall *call,
                                             const char *program)
{
    for (size_t back = 1; back <= TALLY_CALLS_BEFORE && back <= tally->earlier.count; back++) {
        const EarlierCall *earlier = &tally->earlier.items[tally->earlier.count - back];
        if (earlier->session == call->session && text_equals(earlier->program, program))
            return earlier->was_denied ? earlier : NULL;
    }
    return NULL;
}

static const char *session_key(const RecordedCall *call, const char *state)
{
    return text_format("%zu %s", call->session, state);
}

/* The settings may have changed since, so the session's other calls count for more. */
static void count_unconfined(Tally *tally, const RecordedCall *call, BashCall *read,
                             const char *program)
{
    const bool has_sandbox =
        table_get(&tally->session_states, session_key(call, "on")) ||
        (read->policy->enabled && !table_get(&tally->session_states, session_key(call, "off")) &&
         (call->is_retry || exclusions_find(read)));
    const EarlierCall *denied = call->is_retry ? find_denied_before(tally, call, program) : NULL;
    if (!has_sandbox)
        table_set(&tally->session_states, session_key(call, "off"), call);
    if (has_sandbox && denied && denied->cause)
        increase(denied->cause, "retries", tally->is_counting);
    count(tally, "#unconfined", call);
    json_t *item = count_finding(tally,
                                 !has_sandbox      ? KIND_RAN_WITHOUT_SANDBOX
                                 : !call->is_retry ? KIND_RAN_EXCLUDED
                                 : denied          ? KIND_RETRY_AFTER_DENIAL
                                                   : KIND_RETRY_WITHOUT_DENIAL,
                                 program, call);
    const Entry *off =
        read->policy->enabled ? NULL : policy_value(read->policy, KEY_SANDBOX_ENABLED);
    if (off && off->file && off->file->scope == SCOPE_MANAGED)
        json_set_text(item, "fix",
                      text_format("Ask your administrator: %s turns it off.", entry_place(off)));
    else if (!read->policy->enabled)
        count(tally, "#still off", call);
    else if (!has_sandbox)
        json_set_text(item, "fix", "None: the sandbox is on now.");
    LIST_ADD(tally->earlier, (EarlierCall){program, .session = call->session});
}

static BashCall read_command(Project *project, const char *command)
{
    BashCall *read = table_get(&project->commands, command);
    if (read)
        return *read;
    const Policy *policy = project->diagnoser->plan->policy;
    table_set(&project->commands, command, read = NEW(BashCall));
    *read = bash_call_read(policy, text_replace(command, "${HOME}", "$HOME"), false);
    if (!read->invocations.count)
        *read = bash_call_read(
            policy, shell_flatten(text_slice(command, strcspn(command, "'\\\n<"))), false);
    note_used_rules(project, read, command);
    return *read;
}

static void count_command(Tally *tally, Project *project, const RecordedCall *call)
{
    count(tally, "#commands", call);
    const Diagnoser *diagnoser = project->diagnoser;
    const Policy *policy = diagnoser->plan->policy;
    BashCall read = read_command(project, call->subject);
    if (call->was_refused)
        return;
    if (call->has_output || call->has_failed)
        count_secrets_of_command(tally, project, call, read.line);
    /* An older release records only that a retry was asked for. */
    if (call->confinement == CONFINEMENT_OUTSIDE ||
        (!call->confinement && call->is_retry && policy_decide(policy, OP_RETRY, "x").unconfined)) {
        count_unconfined(tally, call, &read, program_of(&read));
        return;
    }
    if (!call->confinement)
        count(
            tally,
            text_format("#unrecorded %s", release_parse(call->version) ? call->version : "unknown"),
            call);
    if (call->confinement || !policy_decide(policy, OP_BASH, call->subject).unconfined)
        count_denials(tally, project, call, program_of(&read));
}

static void count_call(Tally *tally, const RecordedCall *call)
{
    Project *project = find_project(tally, call->project);
    count(tally, "#calls", call);
    if (text_equals(call->tool, "Bash"))
        count_command(tally, project, call);
    else if ((text_equals(call->tool, "Read") || text_equals(call->tool, "Grep")) &&
             *call->subject && !call->has_failed && !call->was_refused)
        count_secret(
            tally, project, call,
            machine_expand_from(&tally->job->request->machine, call->folder, call->subject), true);
}

/* Other allow rules also open hosts and folders to commands, whose use no transcript shows. */
static void count_rules(Tally *tally, const Project *project)
{
    const Policy *policy = project->diagnoser->plan->policy;
    LIST_OF(const Entry *) rules = {0};
    const Entries exclusions = policy_list(policy, KEY_EXCLUDED_COMMANDS);
    EACH (entry, exclusions)
        LIST_ADD(rules, entry);
    EACH (rule, policy->permissions)
        if (rule->verdict == VERDICT_ALLOW && text_equals(rule->tool, "Bash") && rule->content &&
            !text_equals(rule->content, "*"))
            LIST_ADD(rules, rule->entry);
    EACH (entry, rules) {
        if (!entry->file || !entry->file->path || entry->file->scope == SCOPE_MANAGED)
            continue;
        json_t *item = count_finding(
            tally, KIND_UNUSED_RULE,
            text_format("%s in %s", entry->text, show_path(tally, entry->file->path)), NULL);
        json_set_text(item, "rule", entry->name);
        increase(item, "count", table_get(&project->used, table_address_key(entry)) != NULL);
    }
}

json_t *tally_calls(const void *job)
{
    Tally tally = {job, .counts = json_object()};
    const RecordedCalls calls = tally.job->calls;
    for (size_t i = 0; i < calls.count; i++)
        if (calls.items[i]->confinement == CONFINEMENT_INSIDE &&
            (!i || calls.items[i - 1]->session != calls.items[i]->session ||
             calls.items[i - 1]->confinement != CONFINEMENT_INSIDE))
            table_set(&tally.session_states, session_key(calls.items[i], "on"), job);
    for (size_t i = 0; i < calls.count; i++) {
        tally.is_counting = i >= tally.job->counted_from;
        count_call(&tally, calls.items[i]);
    }
    EACH (project, tally.project_list)
        count_rules(&tally, project);
    return tally.counts;
}

void tally_merge(json_t *totals, json_t *more)
{
    const char *key;
    json_t *item;
    json_object_foreach (more, key, item) {
        json_t *total = json_object_get(totals, key);
        if (!total &&
            (*key == '#' || json_object_size(totals) < MOST_THINGS_COUNTED ||
             text_equals(json_text(item, "kind"), finding_kinds[KIND_SECRET_WAS_READ].id)))
            json_object_set(totals, key, item);
        if (!total)
            continue;
        increase(total, "count", json_integer_value(json_object_get(item, "count")));
        increase(total, "retries", json_integer_value(json_object_get(item, "retries")));
        note_time(total, json_text(item, "last"));
    }
}
