#include "remedy/denies.h"

#include <ctype.h>
#include <string.h>

#include "base/path.h"
#include "catalogue/catalogue.h"
#include "policy/approval.h"
#include "snapshot/git.h"

json_t *denies_spell_path(const Proposer *proposer, const SettingsFile *file, const char *path)
{
    const Machine *machine = proposer->machine;
    if (text_equals(entry_anchor(&(Entry){.file = file}, machine), machine->project))
        return json_from_text(machine_abbreviate(machine, path));
    return json_from_text(machine_from_home(machine, path));
}

/* The path as a Read() or Edit() rule. */
static json_t *spell_rule(const Proposer *proposer, const char *tool, const char *path)
{
    const char *shown = machine_abbreviate(proposer->machine, path);
    /* A secret has to stay hidden while Claude works in another project. */
    if (proposer->plan->request.for_every_project && text_equals(tool, "Read"))
        shown = json_show(denies_spell_path(proposer, proposer->user_file, path));
    return json_from_text(text_format("%s(%s%s%s)", tool, *shown == '/' ? "/" : "", shown,
                                      text_ends(shown, "/") ? "**" : ""));
}

const char *denies_pattern_text(const Pattern *pattern)
{
    const char *path = path_join(pattern->base, text_join(pattern->glob, "/"));
    return pattern->folder ? path_join(path, "**") : path;
}

static bool has_balanced_parentheses(const char *text)
{
    int depth = 0;
    for (; *text && depth >= 0; text++)
        depth += (*text == '(') - (*text == ')');
    return !depth;
}

/* No escape works for both: the tools take a backslash, and the sandbox does not. */
const char *denies_literal(const Proposer *proposer, Op op, const char *path)
{
    const char *shown = machine_abbreviate(proposer->machine, path);
    const char *own = *shown == '/' ? path : path + strlen(path) - strlen(shown + 2);
    const bool keeps_parentheses =
        has_balanced_parentheses(own) &&
        (operations[op].writes ||
         approval_behaviour(proposer->plan->policy, "parentheses_bind_commands") == CERTAINLY_YES);
    Buffer pattern = {0};
    buffer_add_bytes(&pattern, path, (size_t)(own - path));
    for (const char *at = own; *at; at++) {
        const bool is_special = strchr("*?\\{", *at) || iscntrl((unsigned char)*at) ||
                                (*at == ' ' && !at[1]) || (strchr("()", *at) && !keeps_parentheses);
        if (*at == '[')
            buffer_add(&pattern, "[[]");
        else
            buffer_add_bytes(&pattern, is_special ? "?" : at, 1);
    }
    return buffer_text(&pattern);
}

json_t *denies_credential_entry(const char *key, const char *name)
{
    return json_pack("{so ss}", text_contains(key, ".files") ? "path" : "name",
                     json_from_text(name), "mode", "deny");
}

/* In the user's file only a permission rule can name a path of whichever project is open. */
static bool needs_relative_rule(const Proposer *proposer, const SettingsFile *file,
                                const char *path)
{
    return file->scope == SCOPE_USER &&
           text_starts(machine_abbreviate(proposer->machine, path), "./");
}

ListItem denies_rule_for(const Proposer *proposer, const SettingsFile *near, Op op,
                         const char *subject)
{
    const SettingsFile *file = proposer_file_for_deny(proposer, near);
    const char *variables = KEY_CREDENTIALS_ENV_VARS;
    /* Unlike denyRead, this also binds the Read tool. */
    if (op == OP_READ || op == OP_LIST || op == OP_READ_TOOL)
        return (ListItem){file, KEY_DENY_RULES, spell_rule(proposer, "Read", subject)};
    if (operations[op].writes && (!near || file != near) &&
        proposer->plan->request.for_every_project && needs_relative_rule(proposer, file, subject))
        return (ListItem){proposer->local_file, KEY_DENY_RULES,
                          spell_rule(proposer, "Edit", subject)};
    if (op == OP_EDIT_TOOL || op == OP_WRITE_TOOL ||
        (operations[op].writes && needs_relative_rule(proposer, file, subject)))
        return (ListItem){file, KEY_DENY_RULES, spell_rule(proposer, "Edit", subject)};
    if (operations[op].writes)
        return (ListItem){file, KEY_DENY_WRITE, denies_spell_path(proposer, file, subject)};
    if (op == OP_PROXY || op == OP_SOCKS || op == OP_NAMED_HOST)
        return (ListItem){file, KEY_DENIED_DOMAINS, json_from_text(subject)};
    if (op == OP_ENV)
        return (ListItem){file, variables, denies_credential_entry(variables, subject)};
    if (op == OP_FETCH)
        return (ListItem){file, KEY_DENY_RULES,
                          json_from_text(text_format("WebFetch(domain:%s)", subject))};
    return (ListItem){0};
}

void denies_keep_git_working(const Proposer *proposer, Remedy *remedy, const char *path)
{
    const UserSteps steps = policy_is_macos(proposer->plan->policy)
                                ? (UserSteps){0}
                                : git_steps_to_create_configuration(proposer->plan->snapshot, path);
    EACH (step, steps)
        user_steps_add(&remedy->amendment.steps, step);
}

bool denies_add(Proposer *proposer, Remedy *remedy, const SettingsFile *near, Op op,
                const char *subject)
{
    const bool is_path = operations[op].target == TARGET_PATH;
    const ListItem rule = denies_rule_for(
        proposer, near, op, is_path ? denies_literal(proposer, op, subject) : subject);
    if (rule.value)
        proposer_put(proposer, remedy, rule, (ListItem){0});
    if (operations[op].writes &&
        policy_decide(proposer->plan->policy, OP_WRITE, subject).verdict == VERDICT_ALLOW)
        denies_keep_git_working(proposer, remedy, subject);
    return rule.value != NULL;
}

void denies_add_ask(Proposer *proposer, Remedy *remedy, Op op, const char *path)
{
    ListItem rule = denies_rule_for(proposer, NULL, op, denies_literal(proposer, op, path));
    rule.file = proposer_file_for(proposer, NULL, KEY_ASK_RULES);
    rule.key = KEY_ASK_RULES;
    proposer_put(proposer, remedy, rule, (ListItem){0});
}

/* A mask counts only on a file that allowRead has taken out of the deny. */
void denies_add_mask(Proposer *proposer, Remedy *remedy, const char *path)
{
    const SettingsFile *file = proposer->user_file;
    const json_t *spelt = denies_spell_path(proposer, file, path);
    proposer_put(proposer, remedy,
                 (ListItem){file, KEY_CREDENTIALS_FILES,
                            json_pack("{sO ss s[]}", "path", spelt, "mode", "mask", "injectHosts")},
                 (ListItem){0});
    proposer_put(proposer, remedy, (ListItem){file, KEY_ALLOW_READ, spelt}, (ListItem){0});
}

void denies_block_outside(Proposer *proposer, Remedy *remedy, const SettingsFile *near, bool reads)
{
    const Settings *settings = proposer->plan->settings;
    const char *key =
        text_format("permissions.block%sOutsideWorkingDirectories", reads ? "Reads" : "Writes");
    remedy->advice = text_format("%s rule for that folder would lock the tools out of the project "
                                 "too. Add one for each folder in it that matters.",
                                 reads ? "A Read" : "An Edit");
    if (!release_matches(settings->platform_release, json_object_get(settings->keys, key)) ||
        policy_switch(proposer->plan->policy, key))
        return;
    proposer_set(proposer, remedy, near, key, json_true());
    remedy->limit = "It holds for everything outside the working folders.";
    remedy->why_left = "Closing it reaches further than your rule, so the choice is yours.";
}

const char *denies_would_break(const Proposer *proposer, const char *path)
{
    static const char *const package_folders[] = {"/node_modules/", "/site-packages/", "/.venv/",
                                                  "/venv/"};
    const char *in_project = path_below(path, proposer->machine->project);
    const char *names = text_format("/%s/", in_project ? in_project : path);
    bool is_installed = false;
    for (size_t i = 0; i < COUNT(package_folders); i++)
        is_installed |= text_contains(names, package_folders[i]);
    pool_release((void *)names);
    if (is_installed)
        return "it belongs to an installed package";
    if (text_equals(path_name(path), ".git"))
        return "git cannot work without it";
    const Snapshot *snapshot = proposer->plan->snapshot;
    const TrackedFiles tracked = git_tracked(snapshot, snapshot_follow(snapshot, path));
    if (tracked.count)
        return snapshot_target(snapshot, path)->kind == FILE_FOLDER ? "git tracks files in it"
                                                                    : "git tracks it";
    return catalogue_lists("exampleNames", path_name(path)) ? "it is an example, and no secret"
                                                            : NULL;
}
