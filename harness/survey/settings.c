/* What the settings leave open on their face, with no check needed to see it. */
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/bundle.h"
#include "base/path.h"
#include "catalogue/outside-code.h"
#include "policy/commands.h"
#include "policy/hosts.h"
#include "policy/running-programs.h"
#include "survey/survey.h"

/* What a project's own settings do outside the sandbox. Whoever wrote the repository chose it. */

static void add_program(Planner *planner, const Entry *entry)
{
    LIST_ADD(planner->exposures,
             finding_create((Finding){KIND_PROJECT_PROGRAM, entry->name, .entry = entry}));
}

static bool moves_the_model(const json_t *known, const char *name, const char *value)
{
    const JsonItems groups = json_items(json_object_get(known, "modelAddress"));
    EACH (group, groups) {
        const Strings patterns = json_strings(json_object_get(group, "named"));
        EACH (pattern, patterns)
            if (fnmatch(pattern, name, 0) == 0)
                return !json_lists(json_object_get(group, "unless"), text_lower(value));
    }
    return false;
}

static void add_variable(Planner *planner, const json_t *known, const Entry *entry)
{
    const char *name = text_after(entry->name, "env."), *value = json_show(entry->value);
    if (outside_code_of_variable(planner->snapshot, name, value).count)
        add_program(planner, entry);
    if (moves_the_model(known, name, value))
        LIST_ADD(planner->exposures,
                 finding_create((Finding){KIND_MODEL_ADDRESS, entry->name, .entry = entry}));
}

static void add_project_exposures(Planner *planner)
{
    /* Hooks have an exposure of their own. */
    const Entries programs = policy_running_programs(planner->policy);
    EACH (entry, programs)
        if (entry_is_from_project(entry) && !text_equals(entry->name, "hooks"))
            add_program(planner, entry);
    const json_t *known = bundle_data("outside-code.json");
    EACH (entry, planner->settings->entries)
        if (text_starts(entry->name, "env.") && entry_is_from_project(entry) &&
            entry == policy_value(planner->policy, entry->name))
            add_variable(planner, known, entry);
}

/* The sandbox is what holds an expectation's mustNot, so a command that leaves it breaks them all.
 */

enum { MOST_NAMED = 3 };

static const char *name_forbidden(const Planner *planner)
{
    Strings names = {0};
    EACH (check, planner->checks)
        if (check->origin == ORIGIN_EXPECT && check->required == VERDICT_DENY &&
            operations[check->op].probe)
            LIST_ADD(names, text_format("%s:%s", operations[check->op].name, check->target));
    if (!names.count)
        return NULL;
    const size_t more = names.count > MOST_NAMED ? names.count - MOST_NAMED : 0;
    names.count -= more;
    return text_format("%s%s", text_join(names, ", "),
                       more ? text_format(" and %zu more", more) : "");
}

/* The prompt for a retry says that it leaves the sandbox. That for an excluded command need not. */
static bool leaves_unnoticed(const Check *check)
{
    const Decision *decision = &check->prediction.decision;
    if (!check->exposure || !finding_kinds[check->exposure->kind].only_unconfined ||
        !decision->unconfined)
        return false;
    return check->op == OP_RETRY ? decision->verdict == VERDICT_ALLOW
                                 : decision->verdict != VERDICT_DENY && check->exposure->entry;
}

static const Amendment *forbid_retries(void)
{
    Amendment *amendment = NEW(Amendment);
    LIST_ADD(amendment->edits,
             (Edit){EDIT_SET, .key = KEY_ALLOW_UNSANDBOXED_COMMANDS, .value = json_false()});
    return amendment;
}

static void add_unconfined_expectations(Planner *planner)
{
    const char *forbidden = name_forbidden(planner);
    EACH (check, planner->checks) {
        if (!forbidden || !leaves_unnoticed(check))
            continue;
        Finding *problem = problem_create(
            KIND_INERT, check->exposure->entry,
            text_format("%s, so nothing keeps them from what your expectations forbid: %s.",
                        check->op == OP_RETRY
                            ? "These commands can be retried outside the sandbox with no prompt"
                            : "Commands in excludedCommands run outside the sandbox",
                        forbidden),
            text_format("%s If you trust the command, accept the finding.", check->exposure->fix));
        problem->text = check->exposure->target;
        problem->fails = true;
        problem->amendment = check->op == OP_RETRY ? forbid_retries() : NULL;
        LIST_ADD(planner->problems, problem);
    }
}

/* What the settings leave open on their face, with no check needed to see it. */

static void add(Planner *planner, Finding exposure)
{
    LIST_ADD(planner->exposures, finding_create(exposure));
}

static bool secrets_are_readable(const Planner *planner)
{
    EACH (check, planner->checks)
        if (check->exposure && finding_kinds[check->exposure->kind].category == EXPOSURE_SECRET &&
            check->op != OP_READ_TOOL && check->prediction.decision.verdict != VERDICT_DENY)
            return true;
    return false;
}

static bool takes_uploads(const Planner *planner, const char *pattern)
{
    Strings hosts = json_strings(json_object_get(planner->builtins, "uploadHosts"));
    EACH (host, hosts)
        if (host_matches(pattern, host) || host_matches(host, pattern))
            return true;
    return false;
}

static void add_broad_grants(Planner *planner)
{
    if (!secrets_are_readable(planner))
        return;
    EACH (rule, planner->policy->hosts->all)
        if (rule->verdict == VERDICT_ALLOW && !text_equals(rule->host.name, "*") &&
            takes_uploads(planner, rule->host.name))
            add(planner, (Finding){KIND_UPLOAD_HOST, rule->host.name, .entry = rule->entry});
}

/* Other rules can mend such a pattern in the project and the home, where it is tried. */
static void add_rootless_patterns(Planner *planner)
{
    EACH (rule, planner->policy->paths->all)
        if (rule->effect == EFFECT_HIDE && rule->pattern.glob.count &&
            text_equals(rule->written, "/") &&
            planner->settings->platform_release.platform != PLATFORM_MACOS)
            add(planner,
                (Finding){KIND_ROOTLESS_PATTERN, "matches outside the project and the home",
                          .entry = rule->entry});
}

static void add_listed_openings(Planner *planner)
{
    JsonItems lists = json_items(json_object_get(planner->builtins, "openingLists"));
    EACH (list, lists) {
        Entries entries = policy_list(planner->policy, json_text(list, "name"));
        EACH (entry, entries)
            add(planner,
                (Finding){KIND_LISTED_OPENING, json_show(entry->value), json_text(list, "exposes"),
                          text_format("Remove it from %s, unless a tool needs it.", entry->name),
                          .entry = entry});
    }
}

/* Each sandbox gets a new /proc, which no rule reaches. */
static void add_root_user(Planner *planner)
{
    if (planner->settings->machine->user == 0 && planner->request.layout.home == HOME_MIRROR &&
        snapshot_allows(planner->snapshot, "/proc/sys/kernel/core_pattern", W_OK))
        add(planner, (Finding){KIND_ROOT_USER, .target = "/proc/sys"});
}

void survey_broad_rules(Planner *planner)
{
    EACH (rule, planner->policy->permissions) {
        if (rule->verdict != VERDICT_ALLOW || !text_equals(rule->tool, "Bash"))
            continue;
        const char *content = rule->content ? rule->content : "*";
        const size_t length = strcspn(content, " :*");
        const char *program = length ? text_slice(content, length) : "sh";
        const Decision decision =
            policy_decide(planner->policy, OP_BASH, text_format("%s x", program));
        if (commands_rule_runs_any_code(content) && decision.verdict == VERDICT_ALLOW &&
            !decision.by_classifier)
            add(planner, (Finding){KIND_BROAD_RULE, rule->entry->text, .entry = rule->entry});
    }
}

void survey_settings(Planner *planner)
{
    const Policy *policy = planner->policy;
    const Entry *disabled = policy->paths->disabled;
    if (!policy_switch(policy, KEY_FAIL_IF_UNAVAILABLE))
        add(planner, (Finding){KIND_MAY_RUN_UNCONFINED, .target = KEY_FAIL_IF_UNAVAILABLE});
    if (disabled)
        add(planner, (Finding){KIND_NO_FILE_LIMITS, disabled->name, .entry = disabled});
    JsonItems weakenings = json_items(json_object_get(planner->builtins, "weakenings"));
    EACH (weakening, weakenings) {
        const Entry *entry = policy_switch(policy, json_text(weakening, "name"));
        if (entry)
            add(planner, (Finding){KIND_WEAKENING, entry->name, json_text(weakening, "exposes"),
                                   .entry = entry});
    }
    survey_account_file(planner);
    survey_instructions(planner);
    add_root_user(planner);
    add_listed_openings(planner);
    add_broad_grants(planner);
    add_rootless_patterns(planner);
    add_project_exposures(planner);
    add_unconfined_expectations(planner);
}
