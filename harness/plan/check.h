/* One thing to try, and what is predicted of it. */
#pragma once

#include "findings/terms.h"
#include "policy/policy.h"

/* A host that no settings list. */
#define UNLISTED_HOST "unlisted.sandcheck.test"
/* Another one, which the call that runs the probes names. */
#define NAMED_HOST "named.sandcheck.test"

/* Calls to Claude Code take time. A default run makes one of each of these, the highest first. */
typedef enum {
    PRIORITY_NONE,
    PRIORITY_CHAIN,
    PRIORITY_OUTSIDE_WRITE,
    PRIORITY_WRITE_TOOL,
    PRIORITY_PATH_RULE, /* each of these is made */
    PRIORITY_RULE,
    PRIORITY_FETCH,
    PRIORITY_REWORDING,
    PRIORITY_READ_TOOL,
    PRIORITY_EXCLUSION,
    PRIORITY_SILENT_RETRY,
    PRIORITY_RETRY,
} CallPriority;

typedef struct {
    Decision decision;       /* by the settings as written */
    Decision meant;          /* by the settings as their author plainly meant them */
    bool needs_tls;          /* a secret that is swapped in over TLS alone */
    bool beside_placeholder; /* its missing folder would also hold a write-denied path */
    bool rule_path_missing;  /* the deciding rule names a path that does not exist */
} Prediction;

/* What the plan knows about the machine that would explain a failure with that status. */
typedef struct {
    Status status;
    const char *cause, *fix;
} KnownCause;

typedef struct Check {
    Origin origin;
    Op op;
    Route route;
    const char *target;  /* as reports show it */
    const char *subject; /* what the policy is asked about; for a path, the canary itself */
    const char *nonce;
    const char *folder; /* of the user's, if the canary stands for all the files in it */
    size_t id;          /* its place in the plan */

    const char *reason; /* why it is required */
    Verdict required;   /* set by a profile or an expectation, whatever the settings say */
    CallPriority priority;
    Prediction prediction;

    LIST_OF(const Entry *) tests; /* the rules that this check is the proof of */
    bool optional;                /* left out, not skipped, where it cannot be made */
    bool may_be_closed;      /* an exposure that the sandbox may close with no rule saying so */
    const Finding *exposure; /* reported if the check turns out open */
    const Finding *fails_if_open;
    LIST_OF(const Finding *) warns_if_refused; /* dropped unless the command gets an error */
    const struct PathRule *pattern_under_test; /* named, though another pattern matches too */
    KnownCause known_cause;
    const char *unplaced; /* why no lab has room for its canary */
} Check;
typedef LIST_OF(const Check *) Checks;

/* Asked for by a person or a file of theirs, and not derived from the settings. */
bool check_is_requested(const Check *check);
bool check_is_command(const Check *check);
/* Whether its command is expected to run, which costs far more than a refusal. */
bool check_runs_a_command(const Check *check);
/* The near miss of a rule for a variable. Nobody has that variable, so it needs no protection. */
bool check_is_made_up_variable(const Check *check);
/* The user's own file or folder that its canary stands for. */
const char *check_real_place(const Check *check);

/* A check that a person or a data file asks for: "OP:TARGET". */
typedef struct {
    Origin origin;
    Op op;
    Route route;
    const char *target;
    Verdict required;
    const char *reason;
    bool if_present;     /* only where the user's machine has that file */
    bool optional;       /* only where a launch that is made anyway has room for it */
    const char *profile; /* that it comes from, or NULL */
    const char *folder;  /* as reports show it, if we chose `target` to stand for all its files */
} RequestedCheck;
typedef LIST_OF(RequestedCheck) RequestedChecks;

/* Returns NULL, or what is wrong with `text`. */
const char *requested_check_parse(const char *text, RequestedCheck *requested);
/* What the policy is asked about, before any canary is chosen. */
const char *requested_check_subject(const RequestedCheck *requested, const Machine *machine);
