#include "snapshot/startup.h"

#include <stdlib.h>
#include <string.h>

#include "base/bundle.h"
#include "base/path.h"
#include "snapshot/places.h"
#include "snapshot/programs.h"
#include "snapshot/shell-text.h"

enum { MOST_FILES = 1000 };

typedef struct {
    const Snapshot *snapshot;
    const Policy *policy;
    StartupFiles *into; /* gets the file that is sourced next */
    Table seen;
    int depth;
    bool is_of_commands;
} StartupReader;

const char *startup_shell(const Snapshot *snapshot, const Machine *machine)
{
    static const char *const variables[] = {"CLAUDE_CODE_SHELL", "SHELL"};
    for (size_t i = 0; i < COUNT(variables); i++) {
        const char *named = machine_variable(machine, variables[i]);
        if (!(text_ends(named, "/bash") || text_ends(named, "/zsh")) ||
            !programs_find(snapshot, path_name(named), path_parent(named)))
            continue;
        /* One that the settings or the project supply is never run. The user's own stands in. */
        const bool is_own = text_equals(named, machine_variable(snapshot->machine, variables[i])) &&
                            !machine_project_supplies(machine, named);
        const char *shell =
            is_own ? named : programs_find(snapshot, path_name(named), machine->own_path);
        if (shell)
            return shell;
    }
    /* Claude Code takes zsh for a user of any other shell. */
    const char *own = machine_variable(machine, "SHELL");
    const char *shell =
        own && !text_ends(own, "bash") ? programs_find(snapshot, "zsh", machine->own_path) : NULL;
    shell = shell ? shell : programs_find(snapshot, "bash", machine->own_path);
    return shell ? shell : "/bin/bash";
}

static bool is_listed(const char *list, const char *text)
{
    return json_lists_pattern_for(
        json_object_get(json_object_get(bundle_data("secrets.json"), "sourcedFiles"), list), text);
}

/* Whether the name of the file, or of what it leads to, fits that list. */
static bool is_named(const Snapshot *snapshot, const char *path, const char *list)
{
    const char *both[] = {path, snapshot_follow(snapshot, path)};
    for (size_t i = 0; i < COUNT(both); i++) {
        const char *name = text_lower(path_name(both[i]));
        if ((is_listed(list, name) || is_listed("inSecretFolders", both[i])) &&
            !is_listed("except", name) && !is_listed("ofInstallers", both[i]))
            return true;
    }
    return false;
}

static bool is_secret_by_name(const Snapshot *snapshot, const char *path)
{
    const FileFacts *facts = snapshot_target(snapshot, path);
    return facts->size &&
           (is_named(snapshot, path, "named") ||
            (facts->size <= SNAPSHOT_LARGEST_TEXT && snapshot_why_unread(snapshot, path)));
}

/* Claude Code takes aliases and functions from a terminal's files, whatever the rules say. So a
 * denied one is still searched, unless its name says that it holds values. */
static bool is_kept_closed(const StartupReader *reader, const StartupFile *file)
{
    return file->is_sourced &&
           policy_decide(reader->policy, OP_READ, file->path).verdict != VERDICT_ALLOW &&
           (!file->gives_definitions || file->closes_if_denied);
}

static bool may_open(const StartupReader *reader, StartupFile *file)
{
    const FileFacts *facts = snapshot_target(reader->snapshot, file->path);
    if (facts->kind != FILE_REGULAR)
        return true;
    file->closes_if_denied =
        file->is_sourced && is_named(reader->snapshot, file->path, "namedIfDenied");
    if (is_kept_closed(reader, file)) {
        file->why_unread = "your settings protect it";
        return false;
    }
    const bool is_one_too_many = reader->seen.count > MOST_FILES;
    file->is_past_limit = is_one_too_many || facts->size > SNAPSHOT_LARGEST_TEXT;
    file->why_unread = is_one_too_many ? "the shell reads too many files"
                                       : snapshot_why_unread(reader->snapshot, file->path);
    return !file->why_unread;
}

static void read_file(ShellState *shell, const char *path)
{
    StartupReader *reader = shell->context;
    const FileFacts *facts = snapshot_target(reader->snapshot, path);
    /* Below an early return it tells less, so it is read again where it stands above one. */
    const char *key = shell->is_past_early_return ? text_format("below %s", path) : path;
    if (table_get(&reader->seen, path) || table_get(&reader->seen, key) ||
        facts->kind == FILE_FOLDER)
        return;
    const bool is_sourced_by_terminal = shell->is_interactive && reader->depth;
    StartupFile *file = NEW(StartupFile);
    *file = (StartupFile){
        path, .is_of_commands = reader->is_of_commands, .is_sourced = reader->depth > 0,
        .gives_definitions = shell->is_interactive && reader->is_of_commands &&
                             !shell->is_past_early_return && facts->size,
        .is_named_secret = is_sourced_by_terminal && is_secret_by_name(reader->snapshot, path)};
    table_set(&reader->seen, key, file);
    LIST_ADD(*reader->into, file);
    /* What a package installs is long, and holds nothing of the user's or an administrator's. */
    const bool is_of_package =
        !path_within(path, reader->snapshot->machine->home) && is_listed("ofPackages", path);
    if (file->is_named_secret || (is_sourced_by_terminal && is_of_package) ||
        !may_open(reader, file))
        return;

    const Buffer content = snapshot_read(reader->snapshot, path, SNAPSHOT_LARGEST_TEXT);
    /* A login reads this one with no shell, and then a dollar sign is a letter like any other. */
    const bool is_read_by_shell = file->is_sourced || reader->is_of_commands;
    const char *text = !is_read_by_shell && text_equals(path, "/etc/environment")
                           ? text_replace(buffer_text(&content), "$", "s")
                           : buffer_text(&content);
    StartupFiles *outer = reader->into;
    const Strings *outer_path = table_get(&shell->values, "0");
    reader->into = &file->sources;
    reader->depth++;
    shell->may_be_library = is_sourced_by_terminal;
    shell_text_define(shell, "0", snapshot_follow(reader->snapshot, path));
    file->facts = shell_text_scan(shell, text);
    table_set(&shell->values, "0", outer_path);
    reader->depth--;
    shell->may_be_library = shell->is_interactive && reader->depth > 1;
    reader->into = outer;
}

static void read_matches(ShellState *shell, const char *typed)
{
    const Snapshot *snapshot = ((StartupReader *)shell->context)->snapshot;
    const bool is_relative = typed[0] != '/' && !text_starts(typed, "~/");
    /* A command's shell starts in the project. A terminal starts anywhere. */
    if (is_relative && (shell->is_interactive || strpbrk(typed, "*?[")))
        return;
    const Strings paths =
        places_find_below(snapshot, "/", machine_expand(snapshot->machine, typed));
    EACH (path, paths)
        if (!is_relative || snapshot_target(snapshot, path)->kind == FILE_REGULAR)
            read_file(shell, path);
}

/* One shell reads `paths` in turn. They may hold variables, and may be NULL. `terminal` is the name
 * of the shell, or NULL for the one that runs a command. */
static StartupFiles read_all(const Snapshot *snapshot, const Policy *policy,
                             const char *const *paths, size_t count, const char *terminal)
{
    const Machine *machine = policy->settings->machine;
    StartupFiles files = {0};
    const char *own = startup_shell(snapshot, machine);
    StartupReader reader = {snapshot, policy, .into = &files,
                            .is_of_commands = !terminal || text_ends(own, terminal)};
    ShellState shell = {read_matches, &reader, .is_interactive = terminal != NULL};
    /* bash drops an inherited PS1, and zsh keeps it. */
    shell.inherits_prompt = machine_variable(machine, "PS1") && text_ends(own, "zsh");
    EACH (assignment, machine->environment) {
        const char *name = text_slice(assignment, strcspn(assignment, "="));
        const char *value = machine_variable(machine, name);
        if (value && *value)
            shell_text_define(&shell, name, value);
    }
    for (size_t i = 0; i < count; i++) {
        const Strings expanded =
            paths[i] ? shell_words_expand(&shell.values, paths[i]) : (Strings){0};
        EACH (path, expanded)
            if (terminal)
                read_matches(&shell, path);
            else
                read_file(&shell, machine_expand(machine, path));
    }
    return files;
}

StartupFiles startup_files(const Snapshot *snapshot, const Policy *policy)
{
    const Machine *machine = policy->settings->machine;
    /* The system's file may set ZDOTDIR in a branch that is not taken. */
    const char *const for_zsh[] = {
        "{/etc,/etc/zsh}/zshenv", machine_variable(machine, "ZDOTDIR") ? NULL : "~/.zshenv",
        "$ZDOTDIR/.zshenv", machine_variable(machine, "CLAUDE_ENV_FILE")};
    /* bash reads these two if its input is a socket, as Claude Code's is, unless a shell started
     * it. */
    const char *level = machine_variable(machine, "SHLVL");
    const bool is_outermost = !level || strtol(level, NULL, 10) < 1;
    const char *const for_bash[] = {
        is_outermost ? "/etc/bash.bashrc" : NULL, is_outermost ? "~/.bashrc" : NULL,
        machine_variable(machine, "BASH_ENV"), machine_variable(machine, "CLAUDE_ENV_FILE")};
    const char *const *paths =
        text_ends(startup_shell(snapshot, machine), "zsh") ? for_zsh : for_bash;
    return read_all(snapshot, policy, paths, COUNT(for_zsh), NULL);
}

static void add_with_sources(StartupFiles *all, StartupFiles files)
{
    EACH (file, files) {
        LIST_ADD(*all, file);
        add_with_sources(all, file->sources);
    }
}

StartupFiles startup_with_sources(StartupFiles files)
{
    StartupFiles all = {0};
    add_with_sources(&all, files);
    return all;
}

static StartupFiles read_every_shell(const Snapshot *snapshot, const Policy *policy)
{
    /* Claude Code takes its definitions from a login shell, which reads the system's files first,
     * and from ~/.zshrc whatever ZDOTDIR is. The last row gives it none. */
    static const struct {
        const char *shell, *paths[3];
    } terminals[] = {
        {"bash", {"/etc/{profile.d/*.sh,profile}", "~/.{bashrc,profile,bash_profile,bash_login}"}},
        {"zsh",
         {"{/etc,/etc/zsh}/{zshenv,zprofile,zlogin}", "~/.{zshenv,zprofile,zshrc,zlogin}",
          "$ZDOTDIR/.{zshenv,zprofile,zshrc,zlogin}"}},
        {"fish",
         {"/etc/fish/{conf.d/*.fish,config.fish}",
          "${XDG_CONFIG_HOME:-~/.config}/fish/{fish_variables,conf.d/*.fish,config.fish}"}},
        {"other", {"/etc/{environment,bash.bashrc,bashrc,zshrc,zsh/zshrc}"}}};
    StartupFiles all = startup_with_sources(startup_files(snapshot, policy));
    for (size_t i = 0; i < COUNT(terminals); i++)
        add_with_sources(&all, read_all(snapshot, policy, terminals[i].paths,
                                        COUNT(terminals[i].paths), terminals[i].shell));
    return all;
}

/* A shell's framework has much text, and several parts of a plan ask. */
StartupFiles startup_all_files(const Snapshot *snapshot, const Policy *policy)
{
    StartupFiles **kept = (StartupFiles **)snapshot_answer(
        snapshot, text_format("start-up files under %p", (const void *)policy));
    if (!*kept) {
        *kept = NEW(StartupFiles);
        **kept = read_every_shell(snapshot, policy);
    }
    return **kept;
}
