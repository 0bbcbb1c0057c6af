#include "settings/machine.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/bundle.h"
#include "base/error.h"
#include "base/files.h"
#include "base/path.h"
#include "findings/terms.h"

#ifdef __APPLE__
extern char **environ;
#endif

enum { GIT_POINTER_MAX_BYTES = 8192 };

Platform machine_host_platform(void)
{
    struct utsname system;
    uname(&system);
    if (text_equals(system.sysname, "Darwin"))
        return PLATFORM_MACOS;
    return strcasestr(system.release, "microsoft") ? PLATFORM_WSL2 : PLATFORM_LINUX;
}

Strings machine_host_environment(void)
{
    Strings environment = {0};
    for (char **assignment = environ; *assignment; assignment++)
        LIST_ADD(environment, *assignment);
    return environment;
}

const char *machine_variable(const Machine *machine, const char *name)
{
    EACH (assignment, machine->environment) {
        const char *value = text_after(text_after(assignment, name), "=");
        if (value)
            return value;
    }
    return NULL;
}

const char *machine_disk_path(const Machine *machine, const char *path)
{
    return *machine->root ? text_format("%s%s", machine->root, path) : path;
}

bool machine_has(const Machine *machine, const char *path)
{
    struct stat status;
    return lstat(machine_disk_path(machine, path), &status) == 0;
}

const char *machine_expand_from(const Machine *machine, const char *folder, const char *typed)
{
    const char *in_home = path_below(typed, "~");
    return in_home ? path_join(machine->home, text_format("./%s", in_home))
                   : path_join(folder, typed);
}

const char *machine_expand(const Machine *machine, const char *typed)
{
    return machine_expand_from(machine, machine->project, typed);
}

const char *machine_from_home(const Machine *machine, const char *path)
{
    const char *in_home = path_below(path, machine->home);
    return in_home ? text_format("~/%s", in_home) : path;
}

const char *machine_abbreviate(const Machine *machine, const char *path)
{
    const char *in_project = path_below(path, machine->project);
    const char *in_home = path_below(path, machine->home);
    if (in_project && !(in_home && path_within(machine->home, machine->project)))
        return text_format("./%s", in_project);
    return machine_from_home(machine, path);
}

/* The path that a file of git's names after `prefix`, or NULL. */
static const char *read_git_pointer(const Machine *machine, const char *file, const char *prefix)
{
    Buffer content;
    /* A link to a file of another name could lead to a secret. */
    const char *real = file_real_path(machine_disk_path(machine, file));
    if (!real || !text_equals(path_name(real), path_name(file)) ||
        !file_read(real, GIT_POINTER_MAX_BYTES, &content))
        return NULL;
    const char *target = text_after(buffer_text(&content), prefix);
    return target ? path_join(path_parent(file), text_trim(target)) : NULL;
}

static void find_git(Machine *machine)
{
    const char *folder = machine->project;
    for (; !machine_has(machine, path_join(folder, ".git")); folder = path_parent(folder))
        if (text_equals(folder, "/"))
            return;
    const char *entry = path_join(folder, ".git");
    const char *linked = read_git_pointer(machine, entry, "gitdir:");
    const char *shared = linked ? read_git_pointer(machine, path_join(linked, "commondir"), "") : 0;
    machine->git_root = folder;
    machine->git_private = linked ? linked : entry;
    machine->git_shared = shared ? shared : machine->git_private;
    machine->git_links_back =
        shared && text_equals(read_git_pointer(machine, path_join(linked, "gitdir"), ""), entry);
}

static bool is_in_repository(const Machine *machine, const char *path)
{
    /* A folder that holds the home holds the user's own programs. */
    const bool has_own_root = machine->git_root && !path_within(machine->home, machine->git_root);
    const char *top = has_own_root ? machine->git_root : machine->project;
    return path_within(path, top) && !path_within(machine->home, top);
}

typedef struct {
    const Machine *machine;
    bool met_project_link;
} LinkWalk;

static const char *note_link(void *context, const char *path)
{
    LinkWalk *walk = context;
    const char *target = file_link_target(machine_disk_path(walk->machine, path));
    walk->met_project_link |= target && is_in_repository(walk->machine, path);
    return target;
}

bool machine_project_supplies(const Machine *machine, const char *path)
{
    if (path[0] != '/')
        return true;
    LinkWalk walk = {machine, false};
    const char *real = path_follow(path, note_link, &walk);
    /* Our pinned programs may lie in a project too. */
    if (machine->pinned_tools && path_within(real, machine->pinned_tools))
        return false;
    return walk.met_project_link || is_in_repository(machine, real);
}

static const char *find_own_path(const Machine *machine)
{
    Strings own = {0}, folders = text_split(machine_variable(machine, "PATH"), ':');
    EACH (folder, folders)
        if (!machine_project_supplies(machine, folder))
            LIST_ADD(own, folder);
    return text_join(own, ":");
}

static const char *folder_variable(const Machine *machine, const char *name)
{
    const char *value = machine_variable(machine, name);
    return value && *value ? path_join(machine->project, value) : NULL;
}

bool machine_is_in_sandbox(const Machine *machine)
{
    return !*machine->root && machine_variable(machine, "SANDBOX_RUNTIME");
}

bool machine_host_is_in_sandbox(void)
{
    return machine_is_in_sandbox(&(Machine){.root = "", .environment = machine_host_environment()});
}

static void find_temp(Machine *machine)
{
    static const char *const names[] = {"TEMP", "TMP", "TMPDIR"};
    machine->system_temp = "/tmp";
    for (size_t i = 0; i < COUNT(names) && machine->platform != PLATFORM_MACOS; i++)
        if (folder_variable(machine, names[i]))
            machine->system_temp = folder_variable(machine, names[i]);
    const char *chosen = folder_variable(machine, "CLAUDE_CODE_TMPDIR");
    const char *root = !chosen                                ? machine->system_temp
                       : strlen(chosen) > LONGEST_CHOSEN_TEMP ? "/tmp"
                                                              : chosen;
    const char *name = text_format("claude-%u", (unsigned)machine->user);
    /* In the sandbox TMPDIR is that folder already. */
    const char *given = folder_variable(machine, "TMPDIR");
    if (machine_is_in_sandbox(machine) && given && text_equals(path_name(given), name))
        chosen = root = machine->system_temp = path_parent(given);
    machine->temp = path_join(root, name);
    machine->own_temp = path_join(chosen ? chosen : root, name);
}

/* Claude Code keeps a temporary folder for each session, in one that is named after the project. */
const char *machine_session_project(const Machine *machine)
{
    const char *session = machine_variable(machine, "CLAUDE_CODE_SESSION_ID");
    if (!session || !machine_is_in_sandbox(machine))
        return machine->project;
    for (const char *folder = machine->project; folder[1]; folder = path_parent(folder)) {
        char *name = text_format("%s", folder);
        for (char *at = name; *at; at++)
            *at = isalnum((unsigned char)*at) ? *at : '-';
        if (machine_has(machine, text_format("%s/%s/%s", machine->temp, name, session)))
            return folder;
    }
    return machine->project;
}

const Machine *machine_with_variables(const Machine *machine, Strings assignments)
{
    Machine *changed = NEW(Machine);
    *changed = *machine;
    changed->environment = (Strings){0};
    /* The first assignment of a name is the one that is found. */
    EACH (assignment, assignments)
        LIST_ADD(changed->environment, assignment);
    EACH (assignment, machine->environment)
        LIST_ADD(changed->environment, assignment);
    find_temp(changed);
    return changed;
}

bool machine_describe(Machine *described, const char *root, Platform platform, const char *project,
                      Strings environment, const char **error)
{
    Machine machine = {.root = root, .platform = platform, .environment = environment};
    const char *home = machine_variable(&machine, "HOME");
    if (!text_starts(home, "/") || text_equals(path_join("/", home), "/"))
        return error_set(error, "HOME must be the absolute path of a folder below /");
    machine.home = path_join("/", home);
    /* A process sees its working directory with every link followed, and so does Claude Code. */
    const char *real = file_real_path(text_format("%s%s/", root, project));
    if (!real)
        return error_set(error, "the project %s: %s", project, strerror(errno));
    if (text_equals(real, "/"))
        return error_set(error, "the project cannot be /; name a folder with --project");
    machine.project = *root ? project : real;
    const char *config = machine_variable(&machine, "CLAUDE_CONFIG_DIR");
    machine.config =
        config && *config ? path_join(machine.project, config) : path_join(machine.home, ".claude");
    machine.managed =
        platform == PLATFORM_MACOS ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code";
    machine.user = getuid();
    machine.pinned_tools = file_real_path(bundle_path("tools"));
    find_temp(&machine);
    find_git(&machine);
    machine.own_path = find_own_path(&machine);
    *described = machine;
    return true;
}

const char *machine_outside_folder(const Machine *machine)
{
    bool home_is_writable = path_within(machine->home, machine->project);
    return text_format("%s/", home_is_writable ? path_parent(machine->project) : machine->home);
}

const char *machine_outside_canary(const Machine *machine)
{
    return path_join(machine_outside_folder(machine), CANARY_PREFIX "write-tool");
}

bool machine_may_plant_variable(const char *name)
{
    static const char *const steering[] = {
        "CLAUDE*", "ANTHROPIC_*", "SANDCHECK_*", "LD_*",      "DYLD_*",     "BUN_*",
        "NODE_*",  "BASH*",       "ENV",         "*_PROXY",   "*_proxy",    "TMPDIR",
        "TMP",     "TEMP",        "PWD",         "OLDPWD",    "SHLVL",      "_",
        "IFS",     "XDG_*",       "GIT_*",       "SHELLOPTS", "SSL_CERT_*",
    };
    static const char *const secrets[] = {"_TOKEN", "_KEY", "_SECRET", "_PASSWORD", "_ASKPASS"};
    for (size_t i = 0; i < COUNT(secrets); i++)
        if (text_ends(name, secrets[i]))
            return true;
    for (size_t i = 0; i < COUNT(steering); i++)
        if (fnmatch(steering[i], name, 0) == 0)
            return false;
    return true;
}

bool machine_has_outside_git_folder(const Machine *machine)
{
    return machine->git_root && !path_within(machine->git_shared, machine->project);
}

bool machine_is_config_folder(const Machine *machine, const char *path)
{
    const char *name = path_below(path, machine->home);
    return text_equals(path, machine->config) ||
           (text_starts(name, ".claude") && !strchr(name, '/') &&
            (!name[strlen(".claude")] || strchr("-_", name[strlen(".claude")])));
}

const char *machine_account_file(const Machine *machine)
{
    return path_join(machine_variable(machine, "CLAUDE_CONFIG_DIR") ? machine->config
                                                                    : machine->home,
                     ".claude.json");
}
