/* Git's configuration files, in the order and with the includes of git-config(1). */
#include <stdlib.h>
#include <string.h>

#include "base/bundle.h"
#include "base/json.h"
#include "base/path.h"
#include "base/table.h"
#include "policy/wildcards.h"
#include "settings/secret-kinds.h"
#include "snapshot/git-syntax.h"
#include "snapshot/git.h"
#include "snapshot/programs.h"
#include "snapshot/scripts.h"
#include "snapshot/shell-words.h"

enum { MOST_CONFIG_FILES = 256, DEEPEST_INCLUDE = 10, MOST_REMOTES = 64 };

typedef struct {
    const Snapshot *snapshot;
    Strings plain_keys, command_keys;
    GitConfig config;
    Table winners;   /* by key */
    Strings remotes; /* their addresses, with no user or password */
    bool asks_for_remotes;
} ConfigReader;

typedef struct {
    ConfigReader *reader;
    const char *path; /* NULL for the variables */
    GitScope scope;
    int depth;
    bool depends_on_route;
} ConfigFile;

typedef enum { INCLUDED_NEVER, INCLUDED_BY_ROUTE, INCLUDED_ALWAYS } Inclusion;

static void read_file(ConfigFile file);

static bool is_among(Strings patterns, const char *key)
{
    EACH (pattern, patterns)
        if (stars_match(pattern, key, '\0'))
            return true;
    return false;
}

static bool is_true(const char *value)
{
    static const char *const noes[] = {"", "false", "no", "off", "0"};
    return value && text_index(noes, COUNT(noes), text_lower(value)) < 0;
}

static const char *checkout(const Machine *machine)
{
    return machine->git_root ? machine->git_root : machine->project;
}

static bool glob_matches(const char *glob, const char *text, bool ignore_case)
{
    Pattern pattern =
        git_syntax_pattern("/", text_ends(glob, "/") ? text_format("%s**", glob) : glob);
    return git_syntax_matches(&pattern, path_join("/", text), ignore_case);
}

static Inclusion included_if(bool holds)
{
    return holds ? INCLUDED_ALWAYS : INCLUDED_NEVER;
}

/* git also tries the path by which the user came, and any link may be on that. */
static bool matches_through_link(const Snapshot *snapshot, const char *glob, bool ignore_case)
{
    const Machine *machine = snapshot->machine;
    const char *real = snapshot_follow(snapshot, machine->git_private);
    const char *came_by = machine_variable(machine, "PWD");
    if (text_starts(came_by, "/") &&
        text_equals(snapshot_follow(snapshot, came_by), machine->git_root) &&
        glob_matches(glob, path_join(came_by, ".git"), ignore_case))
        return true;
    size_t length = strcspn(glob, "*?[");
    while (length && glob[length] && glob[length] != '/')
        length--;
    length -= length && glob[length - 1] == '/';
    return length &&
           glob_matches(text_format("%s%s", snapshot_follow(snapshot, text_slice(glob, length)),
                                    glob + length),
                        real, ignore_case);
}

static Inclusion git_folder_matches(const ConfigFile *file, const char *glob, bool ignore_case)
{
    const Snapshot *snapshot = file->reader->snapshot;
    const Machine *machine = snapshot->machine;
    if (text_starts(glob, "~/"))
        glob = text_format("%s%s", snapshot_follow(snapshot, machine->home), glob + 1);
    else if (text_starts(glob, "./") && file->path)
        glob = text_format("%s%s", path_parent(snapshot_follow(snapshot, file->path)), glob + 1);
    else if (*glob != '/')
        glob = text_format("**/%s", glob);
    if (glob_matches(glob, snapshot_follow(snapshot, machine->git_private), ignore_case))
        return INCLUDED_ALWAYS;
    return matches_through_link(snapshot, glob, ignore_case) ? INCLUDED_BY_ROUTE : INCLUDED_NEVER;
}

static Inclusion condition_holds(const ConfigFile *file, const char *condition)
{
    ConfigReader *reader = file->reader;
    const char *git_folder = reader->snapshot->machine->git_private, *glob;
    if (!git_folder)
        return INCLUDED_NEVER;
    if ((glob = text_after(condition, "gitdir:")))
        return git_folder_matches(file, glob, false);
    if ((glob = text_after(condition, "gitdir/i:")))
        return git_folder_matches(file, glob, true);
    if ((glob = text_after(condition, "onbranch:"))) {
        Buffer head =
            snapshot_read(reader->snapshot, path_join(git_folder, "HEAD"), SNAPSHOT_LARGEST_TEXT);
        const char *branch = text_after(head.bytes, "ref: refs/heads/");
        return included_if(branch && glob_matches(glob, text_trim(branch), false));
    }
    if (!(glob = text_after(condition, "hasconfig:remote.*.url:")))
        return INCLUDED_NEVER;
    reader->asks_for_remotes = true;
    for (size_t i = 0; i < reader->remotes.count && i < MOST_REMOTES; i++)
        if (glob_matches(glob, reader->remotes.items[i], false))
            return INCLUDED_ALWAYS;
    return INCLUDED_NEVER;
}

static Inclusion inclusion_of(const ConfigFile *file, const char *key)
{
    const char *condition = text_after(key, "includeif.");
    if (!text_ends(condition, ".path"))
        return included_if(text_equals(key, "include.path"));
    return condition_holds(file, text_slice(condition, strlen(condition) - strlen(".path")));
}

/* The system, and so git, follows a link before it takes a step up. */
static const char *included_path(const ConfigFile *file, const char *typed)
{
    const Snapshot *snapshot = file->reader->snapshot;
    const char *folder = file->path ? path_parent(file->path) : snapshot->machine->project;
    return machine_expand_from(
        snapshot->machine, text_starts(typed, "../") ? snapshot_follow(snapshot, folder) : folder,
        typed);
}

static void add_setting(void *context, const char *key, const char *value)
{
    const ConfigFile *file = context;
    ConfigReader *reader = file->reader;
    GitSetting *setting = NEW(GitSetting);
    *setting = (GitSetting){
        .file = file->path, .scope = file->scope, .depends_on_route = file->depends_on_route};
    setting->key = secret_kinds_remove_user(key, &setting->has_credential);
    const char *harmless = secret_kinds_remove_user(value, &setting->has_credential);
    setting->has_credential |=
        *value && (text_ends(key, "pass") || text_ends(key, "token") ||
                   text_ends(key, "password") || text_starts(text_lower(value), "authorization:"));
    if (is_among(reader->plain_keys, key))
        setting->value = harmless;
    if (is_among(reader->command_keys, key))
        setting->programs = scripts_of_command(reader->snapshot, value + (*value == '!'),
                                               checkout(reader->snapshot->machine));
    if (stars_match("remote.*.url", key, '\0'))
        LIST_ADD(reader->remotes, harmless);
    LIST_ADD(reader->config.settings, setting);
    table_set(&reader->winners, setting->key, setting);
    const Inclusion inclusion = inclusion_of(file, setting->key);
    if (*value && file->depth < DEEPEST_INCLUDE && inclusion != INCLUDED_NEVER)
        read_file((ConfigFile){reader, included_path(file, value), file->scope, file->depth + 1,
                               file->depends_on_route || inclusion == INCLUDED_BY_ROUTE});
}

static void read_file(ConfigFile file)
{
    Strings *files = &file.reader->config.files;
    if (file.depth && files->count >= MOST_CONFIG_FILES)
        return;
    LIST_ADD(*files, file.path);
    if (file.depth || file.scope == GIT_WORKTREE)
        LIST_ADD(file.reader->config.vital_files,
                 snapshot_follow(file.reader->snapshot, path_join("/", file.path)));
    Buffer content = snapshot_read(file.reader->snapshot, file.path, SNAPSHOT_LARGEST_TEXT);
    git_syntax_read_config(buffer_text(&content), add_setting, &file);
    pool_release(content.bytes);
}

const char *git_user_file(const Snapshot *snapshot, const char *name)
{
    const char *folder = machine_variable(snapshot->machine, "XDG_CONFIG_HOME");
    if (!text_starts(folder, "/"))
        folder = path_join(snapshot->machine->home, ".config");
    return path_join(path_join(folder, "git"), name);
}

/* A git that is installed elsewhere than in /usr has an etc folder of its own. */
static const char *system_file(const Snapshot *snapshot)
{
    const char *git = programs_find(snapshot, "git", machine_variable(snapshot->machine, "PATH"));
    const char *own = git ? path_join(git, "../../etc/gitconfig") : NULL;
    return own && snapshot_target(snapshot, own)->kind == FILE_REGULAR ? own : "/etc/gitconfig";
}

static void read_scope(ConfigReader *reader, GitScope scope, const char *path)
{
    if (*path)
        read_file((ConfigFile){reader, path_join(reader->snapshot->machine->project, path),
                               .scope = scope});
}

static void add_variable(ConfigReader *reader, const char *typed, const char *value)
{
    /* Only a subsection keeps its case. */
    char *key = text_lower(typed);
    const char *first = strchr(typed, '.'), *last = strrchr(typed, '.');
    if (!first)
        return;
    memcpy(key + (first - typed), first, (size_t)(last - first));
    add_setting(&(ConfigFile){reader, .scope = GIT_VARIABLES}, key, value);
}

/* GIT_CONFIG_PARAMETERS, which `git -c` sets, holds 'key'='value' or 'key=value'. */
static void read_variables(ConfigReader *reader)
{
    const Machine *machine = reader->snapshot->machine;
    const char *count = machine_variable(machine, "GIT_CONFIG_COUNT");
    for (long i = 0; count && i < strtol(count, NULL, 10); i++) {
        const char *key = machine_variable(machine, text_format("GIT_CONFIG_KEY_%ld", i));
        const char *value = machine_variable(machine, text_format("GIT_CONFIG_VALUE_%ld", i));
        if (!key || !value)
            break;
        add_variable(reader, key, value);
    }
    const char *at = machine_variable(machine, "GIT_CONFIG_PARAMETERS");
    while (at && *(at += strspn(at, " "))) {
        const char *word = shell_words_take_one(&at, " ="), *inner = strchr(word, '=');
        if (*at == '=') {
            at++;
            add_variable(reader, word, shell_words_take_one(&at, " "));
        } else {
            add_variable(reader, text_slice(word, strcspn(word, "=")), inner ? inner + 1 : "true");
        }
    }
}

static void read_scopes(ConfigReader *reader)
{
    const Snapshot *snapshot = reader->snapshot;
    const Machine *machine = snapshot->machine;
    const char *system = machine_variable(machine, "GIT_CONFIG_SYSTEM");
    const char *global = machine_variable(machine, "GIT_CONFIG_GLOBAL");
    reader->config = (GitConfig){0};
    reader->winners = (Table){0};
    if (!is_true(machine_variable(machine, "GIT_CONFIG_NOSYSTEM")))
        read_scope(reader, GIT_SYSTEM, system ? system : system_file(snapshot));
    if (!global)
        read_scope(reader, GIT_GLOBAL, git_user_file(snapshot, "config"));
    read_scope(reader, GIT_GLOBAL, global ? global : path_join(machine->home, ".gitconfig"));
    if (machine->git_root)
        read_scope(reader, GIT_REPOSITORY, path_join(machine->git_shared, "config"));
    const GitSetting *extension = table_get(&reader->winners, "extensions.worktreeconfig");
    if (machine->git_root && extension && is_true(extension->value))
        read_scope(reader, GIT_WORKTREE, path_join(machine->git_private, "config.worktree"));
    read_variables(reader);
}

static const ConfigReader *read_once(const Snapshot *snapshot)
{
    void **kept = snapshot_answer(snapshot, "git config");
    if (*kept)
        return *kept;
    const json_t *keys = bundle_data("git.json");
    ConfigReader *reader = *kept = NEW(ConfigReader);
    *reader = (ConfigReader){snapshot, json_strings(json_object_get(keys, "plainKeys")),
                             .command_keys = json_strings(json_object_get(keys, "commandKeys"))};
    read_scopes(reader);
    /* An include can depend on a remote that a later file names. */
    if (reader->asks_for_remotes)
        read_scopes(reader);
    return reader;
}

const GitConfig *git_config(const Snapshot *snapshot)
{
    return &read_once(snapshot)->config;
}

const GitSetting *git_setting(const Snapshot *snapshot, const char *key)
{
    return table_get(&read_once(snapshot)->winners, key);
}

bool git_is_on(const Snapshot *snapshot, const char *key)
{
    const GitSetting *setting = git_setting(snapshot, key);
    return setting && is_true(setting->value);
}

const char *git_path(const Snapshot *snapshot, const char *key)
{
    const GitSetting *setting = git_setting(snapshot, key);
    if (!setting || !setting->value || !*setting->value)
        return NULL;
    return machine_expand_from(snapshot->machine, checkout(snapshot->machine), setting->value);
}

bool git_needs_exclusion(const Snapshot *snapshot, const char *path)
{
    const Machine *machine = snapshot->machine;
    return machine->git_root && path_within(path, machine->git_root) &&
           !path_within(path, machine->git_shared) && !git_ignores(snapshot, path, false) &&
           !strchr(path, '\n');
}

UserSteps git_steps_to_create_configuration(const Snapshot *snapshot, const char *path)
{
    UserSteps steps = {0};
    if (!strings_have(git_config(snapshot)->vital_files, path) ||
        snapshot_file(snapshot, path)->kind != FILE_MISSING ||
        snapshot_file(snapshot, path_parent(path))->kind != FILE_FOLDER)
        return steps;
    LIST_ADD(steps, (UserStep){USER_STEP_CREATE_FILE, .subject = path});
    if (git_needs_exclusion(snapshot, path))
        LIST_ADD(steps, (UserStep){USER_STEP_IGNORE_IN_GIT, .subject = path});
    return steps;
}

Strings git_hook_folders(const Snapshot *snapshot)
{
    const Machine *machine = snapshot->machine;
    const char *usual = path_join(machine->git_shared, "hooks");
    Strings folders = {0};
    LIST_ADD(folders, usual);
    EACH (setting, git_config(snapshot)->settings) {
        if (!text_equals(setting->key, "core.hookspath"))
            continue;
        if (!setting->depends_on_route)
            folders.count = 0;
        LIST_ADD(folders, *setting->value
                              ? machine_expand_from(machine, machine->git_root, setting->value)
                              : usual);
    }
    return folders;
}
