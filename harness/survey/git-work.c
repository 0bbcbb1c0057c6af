#include "survey/git-work.h"

#include <string.h>

#include "base/path.h"
#include "snapshot/git.h"
#include "snapshot/placeholders.h"

/* What git needs apart from the tracked files: its folder, its configuration and a signing key. */

static void warn_of_closed_folder(const WorkSurvey *survey)
{
    const Machine *machine = survey->machine;
    const char *folder =
        machine_from_home(survey->machine, snapshot_follow(survey->snapshot, machine->git_shared));
    const char *grant = text_format(
        "%s to sandbox.filesystem.allowWrite in .claude/settings.local.json, and %s/hooks and "
        "%s/config to denyWrite, since git runs what they name.",
        folder, folder, folder);
    bool is_below_top = !text_equals(machine->git_root, machine->project);
    bool is_worktree = !text_equals(machine->git_private, machine->git_shared);
    const char *cause =
        is_below_top   ? "Claude Code starts below the top of the repository"
        : !is_worktree ? "It lies outside the project"
        : machine->git_links_back
            ? "Claude Code opens a worktree's repository only if its name ends in .git"
            : "This worktree was moved, and its repository lists it elsewhere";
    const char *fix =
        is_below_top ? text_format("Start Claude Code in %s. Or add %s",
                                   machine_from_home(survey->machine, machine->git_root), grant)
        : is_worktree && !machine->git_links_back ? "git worktree repair"
                                                  : text_format("Add %s", grant);
    work_warn(
        survey, NULL, "git folder",
        text_format("git add and git commit will fail: commands cannot write git's folder, %s. %s.",
                    folder, cause),
        fix);
}

void work_warn_of_git_folder(const WorkSurvey *survey)
{
    const Machine *machine = survey->machine;
    const char *const written[] = {path_join(machine->git_private, "index.lock"),
                                   path_join(machine->git_shared, "objects"),
                                   path_join(machine->git_shared, "refs")};
    for (size_t i = 0; i < COUNT(written) && work_is_sandboxed(survey, "git add ."); i++) {
        if (work_can_write(survey, written[i]))
            continue;
        const PathRule *rule = paths_decide_write(survey->policy, written[i]).path_rule;
        if (!rule || !rule->entry)
            warn_of_closed_folder(survey);
        else
            work_warn(
                survey, rule, NULL,
                rule->effect == EFFECT_GUARD
                    ? "git add and git commit will fail: this rule write-protects git's "
                      "folder for commands too."
                    : "Git commands will fail: this rule hides git's folder from commands too.",
                "Remove the rule. Claude Code protects git's hooks and configuration by itself.");
        return;
    }
}

void work_warn_of_signing(const WorkSurvey *survey)
{
    const Snapshot *snapshot = survey->snapshot;
    if (!git_is_on(snapshot, "commit.gpgsign") || !work_is_sandboxed(survey, "git commit -m x"))
        return;
    const GitSetting *format = git_setting(snapshot, "gpg.format");
    const char *needed = NULL;
    if (format && text_equals(format->value, "ssh")) {
        const char *key = git_path(snapshot, "user.signingkey");
        key = text_ends(key, ".pub") ? text_slice(key, strlen(key) - strlen(".pub")) : key;
        needed = key && work_exists(survey, key) && work_hiding_rule(survey, key) ? key : NULL;
    } else if (!format || text_equals(format->value, "openpgp")) {
        const char *moved = machine_variable(survey->machine, "GNUPGHOME");
        const char *keys = machine_expand(survey->machine, moved ? moved : "~/.gnupg");
        needed = work_exists(survey, keys) && !work_can_write(survey, keys) ? keys : NULL;
    }
    if (needed)
        work_warn(survey, NULL, "commit.gpgsign",
                  text_format("git commit will fail: commit.gpgSign is on, and commands cannot use "
                              "the key in %s.",
                              machine_from_home(survey->machine, needed)),
                  "Have Claude run git commit --no-gpg-sign, or commit in your own terminal.");
}

static void warn_of_hidden_configuration(const WorkSurvey *survey, const StoppedPaths *group)
{
    bool has_identity = false, has_credential = false, stops_git = false;
    EACH (setting, git_config(survey->snapshot)->settings) {
        if (!strings_have(group->paths, setting->file))
            continue;
        const char *folder = path_parent(snapshot_follow(survey->snapshot, setting->file));
        has_identity |= text_starts(setting->key, "user.");
        has_credential |= setting->has_credential;
        /* On Linux a file in a hidden folder is missing, which git accepts. */
        stops_git |= !survey->is_linux || !work_hiding_rule(survey, folder);
    }
    const char *step = work_allow_read_step(survey, group->rule, group->paths);
    work_warn(survey, group->rule, "hidden git configuration",
              text_format("The sandbox hides git's configuration (%s), so %s.",
                          work_name_paths(survey, group->paths),
                          stops_git      ? "every git command will fail"
                          : has_identity ? "git commit does not know your name and address"
                                         : "git works without it"),
              text_format("%s, %s.",
                          has_credential
                              ? "Move the password or token in it to a credential helper. Then"
                              : "To give it back",
                          step ? step : "remove the rule"));
}

void work_warn_of_git_configuration(const WorkSurvey *survey)
{
    if (!work_is_sandboxed(survey, "git commit -m x"))
        return;
    StoppedByRule hidden = {0};
    const char *last = NULL;
    EACH (setting, git_config(survey->snapshot)->settings) {
        const PathRule *rule = !setting->file || setting->file == last
                                   ? NULL
                                   : work_hiding_rule(survey, setting->file);
        last = setting->file;
        /* The read block leaves git's files open. A hidden repository has a warning of its own. */
        if (rule && !rule->record &&
            (setting->scope <= GIT_GLOBAL || !work_hiding_rule(survey, path_parent(setting->file))))
            work_add_stopped(&hidden, rule, setting->file);
    }
    const char *chosen = git_path(survey->snapshot, "core.excludesfile");
    const char *ignore = chosen ? chosen : git_user_file(survey->snapshot, "ignore");
    const PathRule *rule = work_exists(survey, ignore) ? work_hiding_rule(survey, ignore) : NULL;
    if (rule && !rule->record)
        work_add_stopped(&hidden, rule, ignore);
    EACH (group, hidden.groups)
        warn_of_hidden_configuration(survey, group);
}

/* Tracked files that commands cannot read, or cannot change. */

enum { MOST_FILES_PER_RULE = 2000, MOST_ARGUMENTS = 20 };

typedef struct {
    StoppedByRule hidden, guarded;
} StoppedFiles;

static void examine(const WorkSurvey *survey, StoppedFiles *stopped, const char *path)
{
    /* Git looks at a link itself, and a rule binds what the link leads to. */
    if (snapshot_file(survey->snapshot, path)->kind != FILE_REGULAR)
        return;
    const PathRule *hiding = work_hiding_rule(survey, path);
    work_add_stopped(&stopped->hidden, hiding, path);
    if (!hiding)
        work_add_stopped(&stopped->guarded, work_guarding_rule(survey, path), path);
}

static void examine_matches(const WorkSurvey *survey, StoppedFiles *stopped, DenyMatches deny)
{
    const Machine *machine = survey->machine;
    size_t examined = 0;
    EACH (match, deny.paths) {
        TrackedFiles files = git_tracked(survey->snapshot, match);
        for (size_t i = 0; i < files.count && examined++ < MOST_FILES_PER_RULE; i++)
            if (!files.items[i].is_skipped)
                examine(survey, stopped,
                        text_format("%s/%s", machine->git_root, files.items[i].name));
    }
}

static const char *describe_effect(const WorkSurvey *survey, const StoppedPaths *group)
{
    if (!survey->is_linux)
        return "git cannot read them, so git commit -a and git stash can fail";
    if (group->rule->effect == EFFECT_MASK)
        return "git commit -a will commit the stand-in, and git stash will fail";
    EACH (path, group->paths)
        if (pattern_match(&group->rule->pattern, path_parent(path), false) >= 0)
            return "git takes them for deleted, and git commit -a will commit that";
    return "git commit -a and git stash will fail";
}

/* The rule's matches stand for the files, since one of them may be a large folder. */
static const char *skip_command(const WorkSurvey *survey, const StoppedPaths *group)
{
    Strings words = {0};
    bool has_folder = false;
    for (size_t i = 0; i < group->paths.count && words.count < MOST_ARGUMENTS; i++) {
        const char *path = group->paths.items[i];
        while (path_within(path_parent(path), survey->machine->git_root) &&
               !path_within(survey->machine->project, path_parent(path)) &&
               work_hiding_rule(survey, path_parent(path))) {
            path = path_parent(path);
            has_folder = true;
        }
        if (!strings_have(words, work_shell_path(survey, path)))
            LIST_ADD(words, work_shell_path(survey, path));
    }
    const char *names = text_join(words, " ");
    return has_folder
               ? text_format("git ls-files -z %s | git update-index --skip-worktree -z --stdin",
                             names)
               : text_format("git update-index --skip-worktree %s", names);
}

static void warn_of_hidden(const WorkSurvey *survey, const StoppedPaths *group)
{
    const char *opening = work_allow_read_step(survey, group->rule, group->paths);
    if (!opening || group->paths.count > MOST_ARGUMENTS)
        opening = "narrow the rule";
    work_warn(survey, group->rule, "hidden tracked files",
              text_format("The sandbox hides files that git tracks (%s): %s.",
                          work_name_paths(survey, group->paths), describe_effect(survey, group)),
              text_format("If they hold no secret, %s. To keep them hidden, run `%s`.", opening,
                          skip_command(survey, group)));
}

static void warn_of_guarded(const WorkSurvey *survey, const StoppedPaths *group)
{
    /* Committing the project's settings is what Claude Code recommends, and nothing mends it. */
    const char *settings = path_join(survey->machine->project, ".claude/settings.json");
    if (group->paths.count == 1 && text_equals(group->paths.items[0], settings))
        return;
    work_warn(survey, group->rule, "protected tracked files",
              text_format("%s write-protects files that git tracks (%s). A git checkout, pull or "
                          "stash that changes one of them leaves its old content, or fails.",
                          group->rule->entry ? "This rule" : "Claude Code",
                          work_name_paths(survey, group->paths)),
              group->rule->entry ? "Run such git commands in your own terminal, or narrow the rule."
                                 : "Run such git commands in your own terminal.");
}

void work_warn_of_tracked_files(const WorkSurvey *survey)
{
    StoppedFiles stopped = {0};
    EACH (deny, survey->denies)
        examine_matches(survey, &stopped, deny);
    if (work_is_sandboxed(survey, "git commit -am x"))
        EACH (group, stopped.hidden.groups)
            warn_of_hidden(survey, group);
    if (work_is_sandboxed(survey, "git checkout x"))
        EACH (group, stopped.guarded.groups)
            warn_of_guarded(survey, group);
}

/* Linux keeps a missing path from being created by mounting /dev/null there. Git cannot add that,
 * and a Claude Code that is killed leaves an empty file. */

typedef struct {
    const WorkSurvey *survey;
    Strings paths;
    Table seen;
} Placeholders;

/* A missing folder on the way becomes an empty one instead, which git passes over. But Claude Code
 * creates .claude in the project and at the top of the checkout. */
static bool has_folder_for(const WorkSurvey *survey, const char *path)
{
    const char *folder = path_parent(path);
    return snapshot_file(survey->snapshot, folder)->kind == FILE_FOLDER ||
           text_equals(folder, path_join(survey->machine->project, ".claude")) ||
           text_equals(folder, path_join(survey->machine->git_root, ".claude"));
}

static bool is_in_other_repository(const WorkSurvey *survey, const char *path)
{
    for (; !text_equals(path, survey->machine->git_root); path = path_parent(path))
        if (text_equals(path_name(path), ".git") || work_exists(survey, path_join(path, ".git")))
            return true;
    return false;
}

static bool is_leftover(const WorkSurvey *survey, const char *path)
{
    return placeholder_is_left_at(survey->snapshot, path) &&
           !strings_have(survey->planner->request.layout.assumed_removed, path);
}

/* A placeholder that is in use goes when its command ends. */
static bool is_missing(const WorkSurvey *survey, const char *path)
{
    return snapshot_file(survey->snapshot, path)->kind == FILE_MISSING ||
           (placeholder_is_at(survey->snapshot, path) && !is_leftover(survey, path));
}

static void add_if_seen_by_git(Placeholders *found, const char *path)
{
    const WorkSurvey *survey = found->survey;
    if (!path_within(path, survey->machine->git_root) || table_get(&found->seen, path) ||
        !is_missing(survey, path) ||
        strings_have(survey->planner->request.layout.assumed_files, path) ||
        !has_folder_for(survey, path) || !work_can_write(survey, path_parent(path)) ||
        is_in_other_repository(survey, path) || git_ignores(survey->snapshot, path, false) ||
        strings_have(survey->planner->request.layout.assumed_ignored, path))
        return;
    table_set(&found->seen, path, path);
    LIST_ADD(found->paths, path);
}

static void add_rule(Strings *paths, const Machine *machine, const PathRule *rule)
{
    const char *name = path_below(rule->pattern.base, machine->project);
    LIST_ADD(*paths, rule->pattern.base);
    if (!rule->record || !text_starts(name, ".claude/") || !machine->git_root)
        return;
    /* The same names are protected in each folder above the project. */
    for (const char *folder = machine->project; !text_equals(folder, machine->git_root);) {
        folder = path_parent(folder);
        LIST_ADD(*paths, path_join(folder, name));
    }
}

/* The paths that get a placeholder if they are missing. */
static Strings list_guarded(const WorkSurvey *survey)
{
    Strings paths = {0};
    EACH (deny, survey->denies)
        if (deny.rule->effect == EFFECT_GUARD && !deny.rule->pattern.glob.count &&
            !json_flag(deny.rule->record, "ifPresent"))
            add_rule(&paths, survey->machine, deny.rule);
    Strings scrubbed = json_strings(json_object_get(survey->known, "scrubPlaceholders"));
    for (size_t i = 0; survey->policy->scrub && i < scrubbed.count; i++)
        LIST_ADD(paths, machine_expand(survey->machine, scrubbed.items[i]));
    return paths;
}

void work_warn_of_leftovers(const WorkSurvey *survey)
{
    if (!survey->is_linux)
        return;
    Amendment *amendment = NEW(Amendment);
    Strings names = {0};
    const Strings guarded = list_guarded(survey);
    EACH (path, guarded)
        if (is_leftover(survey, path) && work_can_write(survey, path_parent(path)) &&
            !strings_have(amendment->removals, path)) {
            LIST_ADD(amendment->removals, path);
            LIST_ADD(names, machine_abbreviate(survey->machine, path));
        }
    if (!names.count)
        return;
    const char *message = text_format(
        "A Claude Code that was killed left empty, read-only placeholder files. They break mkdir, "
        "git and the saving of settings, also outside the sandbox: %s.",
        text_join(names, ", "));
    work_warn(survey, NULL, "leftover placeholders", message, "Delete them.")->amendment =
        amendment;
}

void work_warn_of_placeholders(const WorkSurvey *survey)
{
    if (!survey->is_linux || !work_is_sandboxed(survey, "git add ."))
        return;
    Placeholders found = {.survey = survey};
    const Strings guarded = list_guarded(survey);
    EACH (path, guarded)
        add_if_seen_by_git(&found, path);
    if (!found.paths.count)
        return;
    Amendment *amendment = NEW(Amendment);
    EACH (path, found.paths)
        user_steps_add(&amendment->steps, (UserStep){USER_STEP_IGNORE_IN_GIT, .subject = path});
    const char *message =
        text_format("git add . and git stash -u will fail: the sandbox puts placeholder "
                    "files into the repository, and git does not ignore them (%s).",
                    work_name_paths(survey, found.paths));
    work_warn(survey, NULL, "git add .", message, "List them in .git/info/exclude.")->amendment =
        amendment;
}

void work_warn_of_missing_configuration(const WorkSurvey *survey)
{
    if (!survey->is_linux || !work_is_sandboxed(survey, "git status"))
        return;
    EACH (path, git_config(survey->snapshot)->vital_files) {
        const PathRule *rule = work_guarding_rule(survey, path);
        const UserSteps steps = git_steps_to_create_configuration(survey->snapshot, path);
        /* For its own rule on this name, Claude Code makes a file that git can read. */
        if (!rule || (rule->record && text_equals(path_name(path), "config.worktree")) ||
            rule->pattern.glob.count || !steps.count ||
            !work_can_write(survey, path_parent(path)) ||
            strings_have(survey->planner->request.layout.assumed_files, path))
            continue;
        Amendment *amendment = NEW(Amendment);
        amendment->steps = steps;
        const char *message =
            text_format("Every git command will fail: git reads %s, which is missing, and the "
                        "sandbox puts an unreadable placeholder there.",
                        machine_from_home(survey->machine, path));
        work_warn(survey, rule->entry ? rule : NULL, "missing git configuration", message,
                  "Create it as an empty file.")
            ->amendment = amendment;
    }
}
