/* Pure: a cautious scan of a shell's start-up file. Every line counts, in whatever branch, function
 * or here-document it stands, up to the usual early return for a shell that is not interactive. */
#pragma once

#include "snapshot/shell-facts.h"

ShellFacts shell_text_scan(ShellState *shell, const char *text);
/* Gives a variable the values that `word` can have. */
void shell_text_define(ShellState *shell, const char *name, const char *word);
