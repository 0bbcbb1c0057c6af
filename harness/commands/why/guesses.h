/* Obstacles that leave no error behind. Each is added to the inquiry, for a run to try. */
#pragma once

#include "commands/why/inquiry.h"

/* The sandbox refuses a socket before it is named, so only the control shows one. */
void guess_sockets(Inquiry *inquiry, const CommandRun *latest);
void guess_variables(Inquiry *inquiry, const CommandRun *latest);
/* git lists them as new files, and a script may ask for a clean tree. */
void guess_placeholders(Inquiry *inquiry, const CommandRun *latest);
