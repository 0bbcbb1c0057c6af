/* The machine whose settings are under test: where things are, and what exists there. */
#pragma once

#include <sys/types.h>

#include "base/text.h"
#include "settings/terms.h"

/* A longer TMPDIR may leave no room for the name of a socket. */
enum { LONGEST_SAFE_TEMP = 60 };
/* Commands get /tmp in place of a longer CLAUDE_CODE_TMPDIR. */
enum { LONGEST_CHOSEN_TEMP = 32 };

typedef struct {
    /* "" for this machine. A scenario's machine is a folder, and every path below lies in it. */
    const char *root;
    Platform platform;
    uid_t user;
    const char *home;
    const char *project;      /* where Claude Code starts */
    const char *config;       /* ~/.claude, or CLAUDE_CONFIG_DIR */
    const char *managed;      /* the folder of the managed settings */
    const char *temp;         /* the commands' TMPDIR */
    const char *own_temp;     /* Claude Code's folder: the same, unless its path is long */
    const char *system_temp;  /* TMPDIR, where the sandbox has its sockets */
    const char *own_path;     /* PATH without what the project supplies */
    const char *pinned_tools; /* the programs that `make setup` installed, or NULL */
    const char *git_root;     /* the checkout that holds the project, or NULL */
    const char *git_private;  /* its git folder */
    const char *git_shared;   /* the same, or the main checkout's for a linked worktree */
    bool git_links_back;      /* a linked worktree that its repository lists at this place */
    Strings environment;      /* NAME=value */
} Machine;

Platform machine_host_platform(void);
Strings machine_host_environment(void);
/* False if the environment has no HOME, or the project is not a folder. */
bool machine_describe(Machine *described, const char *root, Platform platform, const char *project,
                      Strings environment, const char **error);
const char *machine_variable(const Machine *machine, const char *name);
/* Whether sandcheck itself runs in a sandbox, and so sees only what commands see. */
bool machine_is_in_sandbox(const Machine *machine);
bool machine_host_is_in_sandbox(void);
/* Inside the sandbox, the folder in which Claude Code started: Claude may have left it with `cd`.
 */
const char *machine_session_project(const Machine *machine);
/* Where `path` of that machine is on this one. */
const char *machine_disk_path(const Machine *machine, const char *path);
/* Whether anything is there, a broken link included. */
bool machine_has(const Machine *machine, const char *path);
/* "~/x", "./x" or "x" as an absolute path, and back. */
const char *machine_expand(const Machine *machine, const char *typed);
const char *machine_abbreviate(const Machine *machine, const char *path);
/* "~/x", or else `path` itself: so any settings file can name it. */
const char *machine_from_home(const Machine *machine, const char *path);
/* The same as machine_expand(), where a relative path starts at `folder`. */
const char *machine_expand_from(const Machine *machine, const char *folder, const char *typed);

/* A folder, with a final slash, that no sandbox lets commands write unless it is told to. */
const char *machine_outside_folder(const Machine *machine);
/* The file there on which the Write tool is always tried. */
const char *machine_outside_canary(const Machine *machine);

/* The same machine with those variables set, as the `env` of a settings file does. */
const Machine *machine_with_variables(const Machine *machine, Strings assignments);
/* Whether a program at `path` comes with the project or its repository, and so may be anybody's.
 * A relative path does, and so does one that leads through a link of the project. */
bool machine_project_supplies(const Machine *machine, const char *path);
/* Whether a lab can give a variable a value of its own without changing what is under test. */
bool machine_may_plant_variable(const char *name);
/* As in a linked worktree, or in a folder below the top of a repository. */
bool machine_has_outside_git_folder(const Machine *machine);
/* The one in use, or one named as people name that of a second account, such as ~/.claude-work. */
bool machine_is_config_folder(const Machine *machine, const char *path);
/* ~/.claude.json, in which Claude Code keeps its account, projects and MCP servers. */
const char *machine_account_file(const Machine *machine);
