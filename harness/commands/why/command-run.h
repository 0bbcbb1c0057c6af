/* One run of the command, in a new lab: under Claude Code with some settings, or with no sandbox.
 */
#pragma once

#include "commands/why/command-record.h"

/* It goes on beside the caller, until that finishes it. */
CommandRun *command_run_start(const Question *question, CommandRunOptions options);
const CommandRun *command_run_finish(const Question *question, CommandRun *run);
/* It ran in a sandbox, or was refused, and the lab held. */
bool command_run_is_sound(const CommandRun *run);
/* It ended with status 0, or got as far as waiting for its users. */
bool command_run_succeeds(const CommandRun *run);
