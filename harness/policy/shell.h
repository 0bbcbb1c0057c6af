/* As much of the shell's syntax as rules on command text need. */
#pragma once

#include "base/text.h"

/* One part of a chain or pipe. */
typedef struct {
    const char *text;
    Strings assignments;     /* leading NAME=value words */
    Strings words;           /* the rest, unquoted */
    bool redirects;          /* to or from a file; 2>&1 does not count */
    Strings inputs, outputs; /* those files, without /dev/null */
    Strings typed;           /* the assignments and then the words, with their quotes */
} SimpleCommand;

typedef struct {
    LIST_OF(SimpleCommand) parts;
    /* It holds a substitution, expansion, subshell, keyword or syntax error. There are then no
     * parts, unless globs, "~" and plain variables are all there is to it. */
    bool opaque;
    bool only_home;    /* it is opaque for no other reason than a word that starts with "~/" */
    size_t background; /* how many parts stand before the last "&" */
} CommandLine;

CommandLine shell_parse(const char *text);
/* The commands in and around the substitutions, subshells, loops and conditions of `text`, as one
 * plain chain. An argument can end up as a part of its own. "" if they cannot be told apart. */
const char *shell_flatten(const char *text);

/* True only if running `text` can do nothing but start the programs added to `programs`, each a
 * bare name found on PATH or "./name", with literal arguments. With stand-ins for those programs,
 * even hostile text is then harmless. */
bool shell_runs_only_programs(const char *text, Strings *programs);
/* The same answer, for a caller that needs no list. */
bool shell_is_harmless_with_stand_ins(const char *text);
