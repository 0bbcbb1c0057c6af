/* What the scan of a shell's start-up files carries along, and what it finds. */
#pragma once

#include "snapshot/shell-words.h"

/* What the files of one shell share. Give the first three fields, and zero for the rest. */
typedef struct ShellState {
    /* Called for each file that is sourced. `path` may hold "~" and wildcards. */
    void (*source)(struct ShellState *shell, const char *path);
    void *context;
    bool is_interactive;
    Table values;   /* as shell_words_expand takes them */
    Table programs; /* a variable to the program whose output it holds */
    Table sourcing_functions;
    bool exports_all;
    bool may_be_library;       /* so a literal needs more than its name to count */
    bool is_past_early_return; /* which Claude Code obeys when it copies aliases and functions */
    bool inherits_prompt;      /* so PS1 does not tell whether it is interactive */
} ShellState;

/* An alias or function that spells out a value. */
typedef struct {
    const char *name;
    const char *variable; /* that gets it; NULL if it is a secret by its shape */
} ShellDefinition;

typedef struct {
    Strings names;    /* of all variables that it may set, if the shell is not interactive */
    Strings exports;  /* those that it plainly exports */
    Strings literals; /* those whose value stands in the text */
    LIST_OF(ShellDefinition) defined; /* as far as Claude Code copies them */
    bool has_secret_shape;            /* anywhere, as a token or an address with a password has */
    Strings evaluated;  /* programs whose output it runs, so that they may export anything */
    Strings unfollowed; /* words that it sources or exports, and that only a shell can expand */
    const char *sourced_list; /* a variable that it sources, in a loop over a program's output */
} ShellFacts;
