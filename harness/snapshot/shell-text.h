/* A cautious scan of shell text: its words, the variables that it sets and the files that it
 * sources. */
#pragma once

#include "base/table.h"
#include "base/text.h"

#define SHELL_NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* One word without its quotes, up to one of `ends` outside them. */
const char *shell_words_take_one(const char **at, const char *ends);
/* The words up to the next separator, without their quotes. Substitutions stay as they are. */
Strings shell_words_take(const char **at);

/* What `word` can become through variables and braces; nothing if only a shell could tell.
 * `values` maps a name to its Strings, which are several for a loop's variable. "0" is the file
 * that is being read. Wildcards and "~" stay. */
Strings shell_words_expand(const Table *values, const char *word);
/* The same, with `unknown` for each part that only a shell could tell. */
Strings shell_words_expand_or(const Table *values, const char *word, const char *unknown);

/* Pure: a cautious scan of a shell's start-up file. Every line counts, in whatever branch, function
 * or here-document it stands, up to the usual early return for a shell that is not interactive. */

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
    bool may_be_library;  /* so a literal counts only if it is exported, or looks like a token */
    bool inherits_prompt; /* so PS1 does not tell whether it is interactive */
} ShellState;

typedef struct {
    Strings names;      /* of all variables that it may set, if the shell is not interactive */
    Strings exports;    /* those that it plainly exports */
    Strings literals;   /* those whose value stands in the text */
    Strings defined;    /* those of the literals that stand in an alias or a function */
    Strings evaluated;  /* programs whose output it runs, so that they may export anything */
    Strings unfollowed; /* words that it sources or exports, and that only a shell can expand */
} ShellFacts;

ShellFacts shell_text_scan(ShellState *shell, const char *text);
/* Gives a variable the values that `word` can have. */
void shell_text_define(ShellState *shell, const char *name, const char *word);
