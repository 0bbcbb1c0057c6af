/* The options that check, explain, fix and jvm share. */
#pragma once

#include "cli/arguments.h"
#include "cli/fail.h"
#include "reports/report.h"
#include "run/run.h"

enum { FIRST_OWN_OPTION = 1000 }; /* a command numbers its own options from here */

typedef struct {
    const char *name;
    const char *help;         /* usage, its own options and examples */
    const struct option *own; /* ended by a zeroed one; may be NULL */
    void (*take)(void *context, int option, const char *value);
    void *context;
    size_t most_operands;
    const Platform *platform; /* if set, read after the options, in place of this machine's */
    bool brings_machines;     /* the caller's settings are not read, and have no options */
    int timeout_seconds;      /* if not 0, the default of --timeout */
    bool ignores_tries;       /* so --try is refused */
    const char *only_options; /* if set: the shared ones that it has, with spaces between them */
    bool works_in_sandbox;    /* it starts nothing, and needs only what commands can see */
    bool compares; /* it reads the expectation files itself, and judges no single result */
    bool
        takes_projects; /* if --project is repeated, no machine is described and no settings read */
} Command;

typedef struct {
    Request request;  /* with the first backend */
    Requests targets; /* the same for each --backend and --claude */
    const char *format, *output;
    const char *folder; /* the project, or where Claude has gone in it */
    bool verbose;
    Strings given;      /* the shared options that say what is measured, word by word */
    bool is_repeatable; /* a report may show them */
    Strings operands, expectation_files, projects;
} Options;

/* Ends the program on wrong usage or --help. Reads the settings files, and refuses an
 * --output that is one of the inputs. */
Options *options_parse(const Command *command, int argc, char **argv);
/* Ends the program if it runs inside a sandbox, where `command` cannot do its work. */
void options_require_no_sandbox(const char *command);
/* Ends the program if there is no such format. */
const ReportFormat *options_find_format(const char *name);
/* Gives the result its `options`. */
void options_record(const Options *options, Result *result);
