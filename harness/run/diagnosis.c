#include "run/diagnosis.h"

#include <string.h>

#include "base/bundle.h"
#include "base/path.h"
#include "evidence/messages.h"
#include "judge/denials.h"
#include "policy/hosts.h"
#include "policy/shell.h"
#include "policy/shortfalls.h"

const Diagnoser *diagnoser_create(const Request *request, const char *version)
{
    const Setup *setup = setup_without_backend(request, version);
    const Plan *plan = setup_empty_plan(setup, setup->files);
    Diagnoser *diagnoser = NEW(Diagnoser);
    *diagnoser =
        (Diagnoser){setup, plan, setup_judge_context(setup, plan), denials_create_granter(plan),
                    shortfalls_apply(plan->policy, plan->policy->links)};
    return diagnoser;
}

static const char *words_of(SimpleCommand part)
{
    return text_format("%s ", text_join(part.words, " "));
}

/* What such a part prints is the content of some file, or its own words. */
static bool is_viewer(SimpleCommand part)
{
    return json_lists_pattern_for(json_object_get(bundle_data("why.json"), "viewers"),
                                  words_of(part));
}

/* Whether the command may have printed an error about `name` that it never met. "" is any name. */
static bool may_quote(CommandLine line, const char *name)
{
    bool only_views = line.parts.count;
    EACH (part, line.parts) {
        if (is_viewer(part))
            continue;
        const char *words = words_of(part);
        if (text_contains(words, name) && messages_tell_of_denial(excerpts_of(words)))
            return true;
        only_views = false;
    }
    return only_views;
}

/* Even such a command can be refused a file that it names. */
static bool is_only_quoted(CommandLine line, const Finding *denial)
{
    const Attempt *attempt = &denial->attempt;
    const char *name = operations[attempt->op].target == TARGET_PATH
                           ? path_name(attempt->target)
                           : text_slice(attempt->target, strcspn(attempt->target, ":"));
    EACH (part, line.parts) {
        if (denial->kind == KIND_DENIED_READ && text_contains(part.text, name))
            return false;
        EACH (output, part.outputs)
            if (operations[attempt->op].writes && text_equals(path_name(output), name))
                return false;
    }
    return may_quote(line, name);
}

/* On Linux a command reaches the server that it has started, once that listens. */
static bool may_start_server(const char *command, const char *port)
{
    const json_t *known = bundle_data("why.json"),
                 *servers = json_object_get(json_object_get(known, "serversByPort"), port);
    /* A subshell changes nothing here. */
    const CommandLine line = shell_parse(text_replace(text_replace(command, "(", " "), ")", " "));
    if (!line.parts.count)
        return text_contains(command, " & ") || text_contains(command, " &\n") ||
               text_contains(command, "&)");
    for (size_t i = 0; i < line.parts.count; i++) {
        const SimpleCommand part = line.parts.items[i];
        const char *words = words_of(part);
        if (json_lists_pattern_for(json_object_get(known, "shellCalls"), words) &&
            may_start_server(part.words.items[part.words.count - 1], port))
            return true;
        if (!is_viewer(part) && !json_lists_pattern_for(json_object_get(known, "clients"), words) &&
            (json_lists_pattern_for(servers, words) ||
             (i < line.background && (!servers || text_contains(words, port)))))
            return true;
    }
    return false;
}

static bool may_be_own_server(const char *command, const Finding *denial)
{
    return denial->kind == KIND_DENIED_LOCALHOST &&
           may_start_server(command, text_format("%d", host_parse(denial->attempt.target).port));
}

bool diagnosis_may_be_denied(CommandOutput told)
{
    if (!messages_tell_of_denial(told.output))
        return false;
    const CommandLine line = shell_parse(told.command);
    EACH (part, line.parts)
        if (part.outputs.count)
            return true;
    return !may_quote(line, "");
}

Findings diagnosis_denials(const Diagnoser *diagnoser, CommandOutput told)
{
    const Policy *policy = diagnoser->plan->policy;
    if (!told.output.count)
        return (Findings){0};
    const Findings found = denials_find(
        (DenialEvidence){policy, diagnoser->judging, diagnoser->setup->snapshot,
                         .attempts = messages_read(told.output, told.command, told.folder, policy),
                         .applied = diagnoser->applied});
    if (!found.count)
        return found;
    const CommandLine line = shell_parse(told.command);
    Findings denials = {0};
    EACH (denial, found) {
        if ((told.has_succeeded && is_only_quoted(line, denial)) ||
            (!policy_is_macos(policy) && may_be_own_server(told.command, denial)))
            continue;
        const Finding *exclusion =
            denials.count ? NULL : denials_find_exclusion(policy, told.command);
        if (exclusion)
            LIST_ADD(denials, exclusion);
        LIST_ADD(denials, denial);
    }
    return denials;
}

bool diagnosis_looks_denied(const Diagnoser *diagnoser, CommandOutput told)
{
    const Policy *policy = diagnoser->plan->policy;
    const Attempts attempts = messages_read(told.output, told.command, told.folder, policy);
    EACH (attempt, attempts)
        if (attempt.op == OP_PROXY || attempt.op == OP_DNS ||
            text_equals(attempt.error, policy_is_macos(policy) ? "EPERM" : "EROFS"))
            return true;
    return false;
}

bool diagnosis_is_meant(const Finding *denial, const Remedy *remedy)
{
    const Decision *decision = denial->decision;
    const bool is_for_file =
        operations[denial->attempt.op].target == TARGET_PATH && denial->kind != KIND_DENIED_SOCKET;
    return (decision->verdict == VERDICT_DENY &&
            (decision->host_rule || (is_for_file && denial->entry))) ||
           (is_for_file && remedy->opened && remedy->cost && !remedy->can_be_agreed);
}

const Remedy *diagnosis_remedy(const Diagnoser *diagnoser, const Finding *denial,
                               const char *command)
{
    return denials_remedies(&diagnoser->granter, denial, (DenialCircumstances){.command = command})
        .items[0];
}
