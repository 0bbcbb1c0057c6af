/* Pure: the words of shell text, and what its variables can make of them. */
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
