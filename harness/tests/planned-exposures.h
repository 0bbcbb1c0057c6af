/* The exposures that a plan predicts for a temporary machine. */
#pragma once

#include <string.h>

#include "base/bundle.h"
#include "settings/merge.h"
#include "settings/scopes.h"
#include "survey/planning.h"
#include "tests/temporary-machine.h"

typedef struct {
    const char *user, *project, *managed; /* settings, with ' for " */
    const char *variables;                /* NAME=value, with spaces between, and ~ for the home */
    RequestedChecks requested;
    Strings profiles;
    bool requires_registries;
} PlannedMachine;

/* `paths` have spaces between them, and each file gets some text. */
static inline void put_files(const char *paths)
{
    temporary_shell(
        text_format("for f in %s; do mkdir -p \"${f%%/*}\"; echo text >\"$f\"; done", paths));
}

static inline const char *as_settings(const char *text)
{
    return text ? text_replace(text, "'", "\"") : NULL;
}

static inline const Plan *plan_for(PlannedMachine given)
{
    Strings environment =
        text_split(text_replace(given.variables ? given.variables : "", "~", temporary_home), ' ');
    if (!text_contains(given.variables, "PATH="))
        LIST_ADD(environment, "PATH=/usr/bin:/bin");
    LIST_ADD(environment, "GIT_CONFIG_NOSYSTEM=1");
    LIST_ADD(environment, text_format("HOME=%s", temporary_home));
    Machine *machine = NEW(Machine);
    const char *error;
    assert_true(machine_describe(machine, "", PLATFORM_LINUX, path_join(temporary_home, "project"),
                                 environment, &error));
    machine->managed = path_join(temporary_home, "managed");

    const LaunchOptions launch = {
        .candidates = {[SCOPE_USER] = as_settings(given.user),
                       [SCOPE_PROJECT] = as_settings(given.project),
                       [SCOPE_MANAGED] = as_settings(given.managed),
                       [SCOPE_FLAG] = "{\"sandbox\": {\"enabled\": true}}"},
        .is_headless = true};
    const PlatformRelease release = {PLATFORM_LINUX, release_parse("2.1.358")};
    SettingsFiles files;
    assert_true(scopes_read(&files, machine, &launch, &error));
    files = scopes_validate(files, bundle_data("keys.json"), release);
    return plan_create(settings_merge(machine, &launch, files, release), snapshot_take(machine),
                       (PlanRequest){.probes = "/nonexistent",
                                     .requested_checks = given.requested,
                                     .profiles = given.profiles,
                                     .requires_registries = given.requires_registries});
}

static inline int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* The targets, sorted and with spaces between, of those whose message has `words`. */
static inline const char *exposed(const Plan *plan, const char *words)
{
    Strings targets = {0};
    EACH (check, plan->checks)
        if (check->exposure && check->prediction.decision.verdict == VERDICT_ALLOW &&
            text_contains(check->exposure->message, words))
            LIST_ADD(targets, check->exposure->target);
    EACH (exposure, plan->exposures)
        if (text_contains(exposure->message, words))
            LIST_ADD(targets, exposure->target);
    if (targets.count)
        qsort(targets.items, targets.count, sizeof *targets.items, compare_texts);
    return text_join(targets, " ");
}

static inline const char *readable(PlannedMachine machine)
{
    return exposed(plan_for(machine), "can read credentials");
}
