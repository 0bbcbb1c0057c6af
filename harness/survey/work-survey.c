#include "survey/work-survey.h"

#include "base/path.h"

enum { MOST_PATHS_NAMED = 5 };

void work_add_stopped(StoppedByRule *stopped, const PathRule *rule, const char *path)
{
    if (!rule || table_get(&stopped->seen, path))
        return;
    table_set(&stopped->seen, path, rule);
    const char *key = table_address_key(rule->entry);
    StoppedPaths *group = table_get(&stopped->by_rule, key);
    if (!group) {
        *(group = NEW(StoppedPaths)) = (StoppedPaths){.rule = rule};
        table_set(&stopped->by_rule, key, group);
        LIST_ADD(stopped->groups, group);
    }
    LIST_ADD(group->paths, path);
}

const PathRule *work_hiding_rule(const WorkSurvey *survey, const char *path)
{
    bool is_folder = snapshot_target(survey->snapshot, path)->kind == FILE_FOLDER;
    Decision decision = paths_decide_read(survey->policy, path, is_folder);
    return decision.verdict == VERDICT_DENY ? decision.path_rule : NULL;
}

const PathRule *work_guarding_rule(const WorkSurvey *survey, const char *path)
{
    const PathRule *rule = paths_decide_write(survey->policy, path).path_rule;
    return rule && rule->effect == EFFECT_GUARD ? rule : NULL;
}

bool work_can_write(const WorkSurvey *survey, const char *path)
{
    return paths_decide_write(survey->policy, path).verdict == VERDICT_ALLOW;
}

bool work_exists(const WorkSurvey *survey, const char *path)
{
    return snapshot_target(survey->snapshot, path)->kind != FILE_MISSING;
}

bool work_is_sandboxed(const WorkSurvey *survey, const char *command)
{
    Decision decision = policy_decide(survey->policy, OP_BASH, command);
    return !decision.unconfined && (decision.verdict != VERDICT_DENY || decision.prompts);
}

const char *work_name_paths(const WorkSurvey *survey, Strings paths)
{
    Strings names = {0};
    EACH (path, paths)
        LIST_ADD(names, machine_abbreviate(survey->machine, path));
    return text_join_first(names, MOST_PATHS_NAMED);
}

const char *work_shell_path(const WorkSurvey *survey, const char *path)
{
    return text_shell_quote_path(machine_abbreviate(survey->machine, path));
}

const char *work_allow_read_step(const WorkSurvey *survey, const PathRule *rule, Strings paths)
{
    const Entry *entry = rule->entry;
    if (rule->seals || (entry && text_starts(entry->name, "sandbox.credentials.")))
        return NULL;
    const Entry *lock = policy_switch(survey->policy, KEY_ALLOW_MANAGED_READ_PATHS_ONLY);
    const SettingsFile *file = lock ? lock->file : entry && !rule->record ? entry->file : NULL;
    bool is_shared = !lock && file && entry_is_from_project(entry);
    Strings names = {0};
    EACH (path, paths) {
        if (!rule->pattern.glob.count && text_equals(path, rule->pattern.base))
            return NULL;
        LIST_ADD(names, is_shared ? machine_abbreviate(survey->machine, path)
                                  : machine_from_home(survey->machine, path));
    }
    return text_format("add %s to sandbox.filesystem.allowRead in %s",
                       text_join_first(names, (size_t)MOST_PATHS_NAMED * 4),
                       file ? file->label : "your user settings");
}

const char *work_cost_of_reading(const WorkSurvey *survey, Strings paths)
{
    EACH (path, paths) {
        const char *real = snapshot_follow(survey->snapshot, path);
        const char *cost = catalogue_look_up(survey->catalogue, OP_READ, real).cost;
        if (cost)
            return cost;
    }
    return NULL;
}

Finding *work_warn(const WorkSurvey *survey, const PathRule *rule, const char *name,
                   const char *message, const char *fix)
{
    const Entry *entry = rule ? rule->entry : NULL;
    Finding *problem = problem_create(KIND_WORK, entry, message, fix);
    problem->text = entry ? entry->text : name;
    LIST_ADD(survey->planner->problems, problem);
    return problem;
}
