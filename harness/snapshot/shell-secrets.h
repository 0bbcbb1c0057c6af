/* Pure: where a shell's start-up file spells out a value. For shell-text.c. */
#pragma once

#include "snapshot/shell-facts.h"

/* Where a command stands. */
typedef struct {
    const ShellState *shell;
    ShellFacts *facts;      /* gets what is found */
    const char *typed;      /* the text around it, with its quotes */
    const char *definition; /* the alias or function, or NULL */
} ShellPlace;

void shell_secrets_note_value(ShellPlace place, const char *name, const char *value, bool exports);
void shell_secrets_note_command(ShellPlace place, Strings words);
