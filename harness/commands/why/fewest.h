/* Takes back what a command turns out not to need. */
#pragma once

#include "commands/why/inquiry.h"

/* The least of what `furthest` opened with which a run still works, or reaches all of `goal`. */
RemedyList fewest_remedies(Inquiry *inquiry, const RunRecord *furthest, Strings goal);
