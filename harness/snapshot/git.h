/* What git knows about the project: its configuration, and which files it tracks or ignores.
 *
 * The repository is untrusted, and git runs programs that a repository names. So git is never
 * started: its files are read here, once. What is damaged or too large counts as empty. */
#pragma once

#include "settings/settings.h"
#include "snapshot/snapshot.h"

typedef enum { GIT_SYSTEM, GIT_GLOBAL, GIT_REPOSITORY, GIT_WORKTREE, GIT_VARIABLES } GitScope;

typedef struct {
    const char *key;  /* "core.hookspath": in lower case, apart from a subsection */
    const char *file; /* which may be an included one; NULL for a variable */
    GitScope scope;
    /* Only for the keys in suites/git.json that hold a path or a switch. Others could be secret. */
    const char *value;
    Strings programs;      /* for a key that holds a command: the scripts that it runs */
    bool has_credential;   /* a password or token is written in the value or the key */
    bool depends_on_route; /* git includes it only for someone who came here through a link */
} GitSetting;

typedef struct {
    LIST_OF(const GitSetting *) settings; /* in git's order: the last of a key wins */
    Strings files;                        /* all that git tries to read, missing ones too */
    Strings vital_files;                  /* those at which it stops if they are unreadable */
} GitConfig;

/* Outside a repository it has the system's and the user's settings. */
const GitConfig *git_config(const Snapshot *snapshot);
/* The setting that wins, or NULL. */
const GitSetting *git_setting(const Snapshot *snapshot, const char *key);
bool git_is_on(const Snapshot *snapshot, const char *key);
/* The value of `key` as an absolute path, or NULL. A relative one starts at the checkout. */
const char *git_path(const Snapshot *snapshot, const char *key);
/* Where git may look for hooks. Only in a repository. */
Strings git_hook_folders(const Snapshot *snapshot);
/* Empty unless `path`, which has no link in it, is such a vital file, and only it is missing. */
UserSteps git_steps_to_create_configuration(const Snapshot *snapshot, const char *path);
/* The user's file `name` in git's folder under XDG_CONFIG_HOME. */
const char *git_user_file(const Snapshot *snapshot, const char *name);

typedef struct {
    const char *name; /* from the top of the checkout */
    bool is_submodule;
    bool is_skipped; /* git does not look at it: skip-worktree or assume-unchanged */
} TrackedFile;
typedef LIST_OF(TrackedFile) TrackedFiles;

/* The tracked files at or below the absolute `path`, in byte order. */
TrackedFiles git_tracked(const Snapshot *snapshot, const char *path);
/* Whether `files` has local settings that lie in a repository, and are not tracked there. */
bool git_leaves_local_untracked(const Snapshot *snapshot, SettingsFiles files);
/* Whether an ignore rule covers the absolute `path`, which need not exist. It may be tracked. */
bool git_ignores(const Snapshot *snapshot, const char *path, bool is_folder);
/* Whether git would list that file as new, and a line in .git/info/exclude can stop that. */
bool git_needs_exclusion(const Snapshot *snapshot, const char *path);
/* Whether `folder` holds a repository's objects and HEAD. */
bool git_is_folder(const Snapshot *snapshot, const char *folder);
/* The folder with the configuration and hooks of the checkout at `folder`, or NULL. */
const char *git_folder_of(const Snapshot *snapshot, const char *folder);
