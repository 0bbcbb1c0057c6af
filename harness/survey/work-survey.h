/* What is asked of the machine, and said, by each warning of everyday work that will fail. */
#pragma once

#include "catalogue/catalogue.h"
#include "plan/planner.h"

/* A deny or mask, and what it matches on the user's machine. */
typedef struct {
    const PathRule *rule;
    Strings paths;
} DenyMatches;

typedef struct {
    Planner *planner;
    const Snapshot *snapshot;
    const Machine *machine;
    const Policy *policy; /* as the sandbox applies it to the user's machine */
    const json_t *known;  /* suites/work.json */
    Catalogue *catalogue;
    bool is_linux;
    LIST_OF(DenyMatches) denies;
} WorkSurvey;

/* The paths that one rule keeps from commands. */
typedef struct {
    const PathRule *rule;
    Strings paths;
} StoppedPaths;
typedef struct {
    LIST_OF(StoppedPaths *) groups;
    Table by_rule, seen;
} StoppedByRule;
/* Does nothing if `rule` is NULL or `path` is there already. All defaults are one group. */
void work_add_stopped(StoppedByRule *stopped, const PathRule *rule, const char *path);

/* The rule that keeps commands from reading, or from writing, `path`; NULL if there is none. */
const PathRule *work_hiding_rule(const WorkSurvey *survey, const char *path);
const PathRule *work_guarding_rule(const WorkSurvey *survey, const char *path);
bool work_can_write(const WorkSurvey *survey, const char *path);
bool work_exists(const WorkSurvey *survey, const char *path);
/* False if the command is refused, or runs outside the sandbox. */
bool work_is_sandboxed(const WorkSurvey *survey, const char *command);

/* The first few of `paths`, for a message. */
const char *work_name_paths(const WorkSurvey *survey, Strings paths);
/* `path` as one word for a shell in the project. */
const char *work_shell_path(const WorkSurvey *survey, const char *path);
/* "add PATHS to sandbox.filesystem.allowRead in FILE"; NULL if that would not undo `rule`. */
const char *work_allow_read_step(const WorkSurvey *survey, const PathRule *rule, Strings paths);
/* What it would cost to let commands read all of `paths`; NULL if we know of no cost. */
const char *work_cost_of_reading(const WorkSurvey *survey, Strings paths);
/* If no written rule is the cause, `name` is what an expectation file can accept. */
Finding *work_warn(const WorkSurvey *survey, const PathRule *rule, const char *name,
                   const char *message, const char *fix);
