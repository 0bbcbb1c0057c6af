/* What the model is told of a denial. The output may be a stranger's text, so each word here is
 * ours, the settings', or that of the model's own command. */
#include <string.h>

#include "base/files.h"
#include "base/path.h"
#include "base/redact.h"
#include "commands/plugin/plugin.h"
#include "policy/hosts.h"
#include "policy/paths.h"
#include "snapshot/plugins.h"

enum { MOST_DENIALS = 2, LONGEST_COMMAND = 200, LONGEST_NAME = 100 };

static const char *rule_of(const Finding *denial)
{
    const char *mention = denial->entry ? entry_mention(denial->entry) : NULL;
    return mention && strlen(mention) <= (size_t)2 * LONGEST_NAME ? mention : NULL;
}

/* A place that a rule names, that we know, or that is there and that no command can have named. */
static const char *name_place(const Diagnoser *diagnoser, const Finding *denial)
{
    const Policy *policy = diagnoser->plan->policy;
    const Machine *machine = policy->settings->machine;
    const PathRule *rule = denial->decision->path_rule;
    const char *path = denial->attempt.target;
    const char *cache = catalogue_look_up(diagnoser->granter.catalogue, OP_READ, path).cache;
    if (rule && rule->effect != EFFECT_GRANT && !path_within(machine->home, rule->pattern.base))
        return rule->pattern.glob.count ? "a file"
                                        : machine_abbreviate(machine, rule->pattern.base);
    while (!text_equals(path, cache) && path[1] &&
           (snapshot_file(diagnoser->setup->snapshot, path)->kind == FILE_MISSING ||
            policy_decide(policy, OP_WRITE, path_parent(path)).verdict == VERDICT_ALLOW))
        path = path_parent(path);
    const char *shown = machine_abbreviate(machine, path);
    if (text_equals(path, machine->home))
        return "a place in the home";
    if (text_equals(path, machine->project))
        return "a place in the project";
    if (strlen(shown) > LONGEST_NAME || strpbrk(shown, " \t\n`"))
        return "a file";
    return text_equals(path, denial->attempt.target) || text_equals(path, cache)
               ? shown
               : text_format("a place in %s", shown);
}

static const char *describe(const Diagnoser *diagnoser, const Finding *denial, const char *command)
{
    const Attempt *attempt = &denial->attempt;
    const Host host = host_parse(attempt->target);
    switch (denial->kind) {
    case KIND_DENIED_FEATURE: return text_format("the use of %s", denial->target);
    case KIND_DENIED_SOCKET: return "the use of a Unix socket";
    case KIND_DENIED_SERVICE: return "the use of a service of macOS";
    case KIND_DENIED_NAMESPACE: return "a new user namespace";
    case KIND_DENIED_PORT: return "to let it listen on a port";
    case KIND_DENIED_PROCESS: return "a look at another process";
    case KIND_DENIED_LOCALHOST:
        return host.port ? text_format("a connection to port %d of localhost", host.port)
                         : "a connection to localhost";
    case KIND_DENIED_HOST:
    case KIND_DENIED_DIRECT:
        return text_format("a connection to %s",
                           host.name && text_contains(command, host.name) ? host.name : "a host");
    default:
        return text_format("a %s %s", operations[attempt->op].writes ? "write to" : "read of",
                           name_place(diagnoser, denial));
    }
}

/* A copy from npx or from a build folder is not on PATH. */
static const char *own_name(const Machine *machine)
{
    const char *copy = plugins_own_path(machine, "program/sandcheck");
    if (file_find_program("sandcheck", machine->own_path))
        return "sandcheck";
    return text_shell_quote_path(machine_from_home(machine, copy));
}

static const char *call_of_why(const Machine *machine, const char *option, const char *command)
{
    const bool is_plain = strlen(command) <= LONGEST_COMMAND && !strchr(command, '\n') &&
                          redact_text(command) == command;
    const char *bare = text_replace(text_replace(command, " ", "-"), "=", "-");
    if (!is_plain)
        return text_format("%s why%s --last", own_name(machine), option);
    return text_format("%s why%s -- %s", own_name(machine), option,
                       text_equals(text_shell_quote(bare), bare) ? command
                                                                 : text_shell_quote(command));
}

static const char *advise(const Diagnoser *diagnoser, const Finding *denial, const Remedy *remedy,
                          const char *command)
{
    const Machine *machine = diagnoser->plan->settings->machine;
    const char *way_round = remedy->instead ? text_format("%s Otherwise ", remedy->instead) : NULL;
    if (diagnosis_is_meant(denial, remedy))
        return "This denial is meant. Go on without it, or tell the user what you need it for.";
    if (policy_is_macos(diagnoser->plan->policy))
        return text_format("%ssk the user to run this, which names the change and its cost:\n  "
                           "sandcheck why --last",
                           way_round ? text_format("%sa", way_round) : "A");
    if (!remedy->advice && !remedy->cost)
        return text_format(
            "Ask the user to run this, which tests the smallest change and makes it:\n  %s",
            call_of_why(machine, " --write", command));
    return text_format(
        "%ssk the user to run this, which shows what could be done and what it costs:\n  %s",
        way_round ? text_format("%sa", way_round) : "A", call_of_why(machine, "", command));
}

/* The user runs `why` in the project, and an earlier call may have left that folder. */
static const char *command_from_top(const Machine *machine, CommandOutput told)
{
    if (text_equals(told.folder, machine->project) || text_starts(told.command, "cd "))
        return told.command;
    const char *below = path_below(told.folder, machine->project);
    return text_format("cd %s && %s", text_shell_quote(below ? below : told.folder), told.command);
}

PluginAnswer plugin_advise(const Diagnoser *diagnoser, CommandOutput told, bool is_retry)
{
    const Policy *policy = diagnoser->plan->policy;
    const bool is_confined =
        !policy_decide(policy, is_retry ? OP_RETRY : OP_BASH, told.command).unconfined;
    const Findings denials = is_confined ? diagnosis_denials(diagnoser, told) : (Findings){0};
    Strings lines = {0}, advice = {0};
    PluginAnswer answer = {0};
    EACH (denial, denials) {
        if (lines.count >= MOST_DENIALS || denial->kind == KIND_DENIED_EXCLUSION)
            continue;
        const char *what =
            text_format("the sandbox refused %s.", describe(diagnoser, denial, told.command));
        const char *line =
            text_format("%s %s%s", what, denial->message,
                        rule_of(denial) ? text_format(" Rule: %s.", rule_of(denial)) : "");
        const char *next =
            advise(diagnoser, denial, diagnosis_remedy(diagnoser, denial, told.command),
                   command_from_top(policy->settings->machine, told));
        if (!strings_have(lines, line))
            LIST_ADD(lines, line);
        if (!strings_have(advice, next))
            LIST_ADD(advice, next);
        answer.for_person =
            answer.for_person
                ? answer.for_person
                : text_format("sandcheck: %s `sandcheck why --last` says more.", what);
    }
    if (!lines.count)
        return answer;
    const Finding *first = denials.items[0];
    answer.for_model =
        text_format("sandcheck: %s A retry will fail too.\n%s%s%s", text_join(lines, "\nAlso, "),
                    first->kind == KIND_DENIED_EXCLUSION ? first->message : "",
                    first->kind == KIND_DENIED_EXCLUSION ? "\n" : "", text_join(advice, "\n"));
    return answer;
}
