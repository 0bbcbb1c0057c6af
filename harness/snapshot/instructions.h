/* The user's own instructions for Claude, which Claude Code loads outside the sandbox. */
#pragma once

#include "snapshot/snapshot.h"

typedef struct {
    const char *path;       /* an import need not exist */
    const char *named_in;   /* the file that imports it, or NULL */
    bool is_folder;         /* of rules: each Markdown file in it is loaded */
    bool is_denied;         /* by a rule for the Read tool, so it was not opened */
    const char *why_unread; /* a limit of size or number, as a clause; or NULL */
} InstructionFile;
typedef LIST_OF(InstructionFile) InstructionFiles;

/* CLAUDE.md and rules/ in the user's configuration folder, and all that they import. */
InstructionFiles instructions_of_user(const Snapshot *snapshot, const Policy *policy);
