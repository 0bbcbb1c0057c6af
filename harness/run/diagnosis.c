#include "run/diagnosis.h"

#include <string.h>

#include "base/bundle.h"
#include "base/path.h"
#include "evidence/messages.h"
#include "judge/denials.h"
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

/* What such a command prints is the content of some file, or its own words. */
static bool shows_text(const char *command)
{
    const CommandLine line = shell_parse(command);
    bool only_views = line.parts.count;
    EACH (part, line.parts) {
        const char *words = text_format("%s ", text_join(part.words, " "));
        if (json_lists_pattern_for(json_object_get(bundle_data("why.json"), "viewers"), words))
            continue;
        if (messages_tell_of_denial(excerpts_of(words)))
            return true;
        only_views = false;
    }
    return only_views;
}

/* Even such a command can be refused a file that it names. */
static bool names_denied_file(const char *command, const Finding *denial)
{
    const char *name = path_name(denial->attempt.target);
    if (denial->kind == KIND_DENIED_READ)
        return text_contains(command, name);
    const CommandLine line = shell_parse(command);
    EACH (part, line.parts)
        EACH (output, part.outputs)
            if (operations[denial->attempt.op].writes && text_equals(path_name(output), name))
                return true;
    return false;
}

bool diagnosis_may_be_denied(CommandOutput told)
{
    return messages_tell_of_denial(told.output) &&
           (!shows_text(told.command) || strchr(told.command, '>'));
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
    const bool may_quote = found.count && told.has_succeeded && shows_text(told.command);
    /* On Linux a command reaches the server that it has started, once that listens. */
    const bool may_serve = !policy_is_macos(policy) && shell_parse(told.command).background;
    Findings denials = {0};
    EACH (denial, found) {
        if ((may_quote && !names_denied_file(told.command, denial)) ||
            (may_serve && denial->kind == KIND_DENIED_LOCALHOST))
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
