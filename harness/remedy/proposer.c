#include "remedy/proposer.h"

#include <string.h>

#include "settings/scopes.h"
#include "snapshot/git.h"

Proposer *proposer_create(const JudgeContext *judging, const Plan *plan,
                          const Assessment *assessment)
{
    const Settings *settings = plan->settings;
    Proposer *proposer = NEW(Proposer);
    *proposer = (Proposer){judging,
                           plan,
                           assessment,
                           settings->machine,
                           .user_file = scopes_user_file(settings->machine, settings->files),
                           .local_file = scopes_local_file(settings->machine, settings->files)};
    EACH (finding, assessment->checks)
        if (!assessment->fatal_problem &&
            (finding->status == STATUS_LEAK || finding->status == STATUS_BLOCKED))
            LIST_ADD(proposer->failures, finding);
    return proposer;
}

Remedy *proposer_remedy(Proposer *proposer, RemedyKind kind, const char *name, const char *finding)
{
    const char *key = text_format("%d %s", kind, name);
    Remedy *remedy = table_get(&proposer->by_name, key);
    if (remedy)
        return remedy;
    *(remedy = NEW(Remedy)) = (Remedy){kind, .finding = finding};
    table_set(&proposer->by_name, key, remedy);
    LIST_ADD(proposer->remedies, remedy);
    return remedy;
}

static void cover(Proposer *proposer, const Remedy *remedy, const void *source)
{
    const char *key = table_address_key(source);
    if (!table_get(&proposer->by_source, key))
        table_set(&proposer->by_source, key, remedy);
}

void proposer_cover_finding(Proposer *proposer, Remedy *remedy, const JudgedCheck *finding)
{
    cover(proposer, remedy, finding);
    LIST_ADD(remedy->checks, finding);
}

void proposer_cover_problem(Proposer *proposer, Remedy *remedy, const Finding *problem)
{
    cover(proposer, remedy, problem);
    LIST_ADD(remedy->problems, problem);
    if (problem != proposer->assessment->fatal_problem)
        return;
    EACH (finding, proposer->assessment->checks)
        if (text_equals(finding->cause, problem->message))
            cover(proposer, remedy, finding);
}

void proposer_cover_exposure(Proposer *proposer, Remedy *remedy, const Finding *exposure)
{
    cover(proposer, remedy, exposure);
    LIST_ADD(remedy->exposures, exposure);
}

void remedy_add_goal(Remedy *remedy, const Check *check, Verdict wanted)
{
    LIST_ADD(remedy->goals, (RemedyGoal){check->op, check->route, check->subject, wanted});
}

void remedy_add_step(Remedy *remedy, UserStepKind kind, const char *subject)
{
    user_steps_add(&remedy->amendment.steps, (UserStep){kind, .subject = subject});
}

void proposer_keep_out_of_git(const Proposer *proposer, Remedy *remedy, const char *path)
{
    if (git_needs_exclusion(proposer->plan->snapshot, path))
        remedy_add_step(remedy, USER_STEP_IGNORE_IN_GIT, path);
}

bool remedy_changes_nothing(const Remedy *remedy)
{
    return amendment_is_empty(&remedy->amendment);
}

void proposer_edit(Proposer *proposer, Remedy *remedy, Edit edit)
{
    const char *identity = text_format(
        "%p %d %s %s %s %s", (void *)remedy, edit.kind, edit.file, edit.key ? edit.key : "",
        edit.value ? json_show(edit.value) : "", edit.old ? json_show(edit.old) : "");
    if (!table_get(&proposer->edits_made, identity))
        LIST_ADD(remedy->amendment.edits, edit);
    table_set(&proposer->edits_made, identity, remedy);
}

void proposer_put(Proposer *proposer, Remedy *remedy, ListItem item, ListItem replaced)
{
    const bool in_place =
        replaced.value && replaced.file == item.file && text_equals(replaced.key, item.key);
    if (replaced.value && !in_place)
        proposer_edit(
            proposer, remedy,
            (Edit){EDIT_REMOVE_ITEM, replaced.file->label, replaced.key, .old = replaced.value});
    proposer_edit(proposer, remedy,
                  (Edit){in_place ? EDIT_REPLACE : EDIT_APPEND, item.file->label, item.key,
                         item.value, .old = in_place ? replaced.value : NULL});
}

void proposer_set(Proposer *proposer, Remedy *remedy, const SettingsFile *near, const char *key,
                  const json_t *value)
{
    const Entry *entry = policy_value(proposer->plan->policy, key);
    const SettingsFile *file = proposer_file_for(proposer, entry ? entry->file : near, key);
    proposer_edit(proposer, remedy, (Edit){EDIT_SET, file->label, key, .value = value});
}

void proposer_adopt(Proposer *proposer, Remedy *remedy, const Amendment *amendment)
{
    remedy->proof = PROOF_UNLISTED;
    EACH (edit, amendment->edits) {
        if (!edit.file && edit.kind == EDIT_SET) {
            proposer_set(proposer, remedy, NULL, edit.key, edit.value);
            continue;
        }
        edit.file = edit.file ? edit.file : proposer_file_for(proposer, NULL, edit.key)->label;
        proposer_edit(proposer, remedy, edit);
    }
    EACH (step, amendment->steps)
        user_steps_add(&remedy->amendment.steps, step);
    EACH (path, amendment->removals)
        LIST_ADD(remedy->amendment.removals, path);
}
