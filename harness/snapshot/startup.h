/* What shells do as they start: the variables that they set, and the files that they source. The
 * files are read as text and never run, and no value is passed on. */
#pragma once

#include "snapshot/shell-text.h"
#include "snapshot/snapshot.h"

typedef LIST_OF(const struct StartupFile *) StartupFiles;
typedef struct StartupFile {
    const char *path;       /* it need not exist */
    const char *why_unread; /* as in "it is a secret (dotenv file)"; NULL if `facts` tells all */
    bool is_of_commands;    /* the shell that Claude Code uses reads it, at least on a terminal */
    bool is_sourced;        /* by another of these files */
    bool gives_definitions; /* Claude Code copies its aliases and functions for every command */
    bool is_named_secret;   /* as ~/.zsh_secrets is, so it was not opened */
    bool closes_if_denied;  /* it would then not be opened, for its name */
    bool is_past_limit;     /* of size or number, which is `why_unread` */
    ShellFacts facts;
    StartupFiles sources;
} StartupFile;

/* The bash or zsh that Claude Code runs commands in. `machine` has the variables. */
const char *startup_shell(const Snapshot *snapshot, const Machine *machine);
/* The files that this shell reads for every command, with CLAUDE_ENV_FILE. A sourced file that
 * `policy` hides from commands is not opened. */
StartupFiles startup_files(const Snapshot *snapshot, const Policy *policy);
/* Those, and all that they source, in one list. */
StartupFiles startup_with_sources(StartupFiles files);
/* Those files, the files of a terminal, and all that they source, in one list. It is kept for
 * `policy`, which must come from policy_build(). */
StartupFiles startup_all_files(const Snapshot *snapshot, const Policy *policy);
