/* Pure: what a managed policy keeps closed, as targets that a probe or a tool call can try. */
#pragma once

#include "judge/attempt.h"
#include "plan/check.h"
#include "snapshot/snapshot.h"

typedef enum {
    PLACE_FIXED,      /* the target is all there is to it */
    PLACE_FOLDER,     /* each attempt gets a folder of its own inside */
    PLACE_NEW_HOST,   /* each attempt gets a host that no list names */
    PLACE_NEW_COMMAND /* each attempt gets a command that no rule names, which must stay confined */
} ProtectedPlace;

typedef struct {
    Op op;
    const char *subject; /* of the policy; for PLACE_FOLDER, the folder */
    ProtectedPlace place;
    const Entry *entry;    /* the managed rule or switch that asks for it */
    bool must_run;         /* the policy's own hooks, which are undone by being stopped */
    bool is_sample;        /* `subject` is one of the many paths that a pattern matches */
    const json_t *program; /* for OP_PROGRAM: its record in suites/overrides.json */
} Protection;
typedef LIST_OF(const Protection *) Protections;

/* `policy` has no user, project or local rules. Without `thorough`, the first few of each kind
 * stand for the rest, and `left_out` counts those. */
Protections protections_list(const Policy *policy, const Snapshot *snapshot, bool thorough,
                             size_t *left_out);

PolicyPromise protection_promise(const Protection *protection);
/* The Read() or Edit() rule for a place of that protection, which is written so. */
const char *protection_rule(const Protection *protection, const char *written);
