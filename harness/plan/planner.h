/* A plan while it is being made. Only plan/ and survey/ see it. */
#pragma once

#include "plan/plan.h"
#include "policy/paths.h"
#include "snapshot/matches.h"

typedef LIST_OF(Check *) DraftChecks;

typedef struct {
    Layout *layout;
    DraftChecks checks;
    size_t covers; /* canaries and real matches that the sandbox must hide */
} DraftRound;

/* Hiding a file costs bubblewrap more than hiding a folder. */
enum { COVERS_FOR_A_FILE = 3 };

typedef struct {
    const PathRule *rule;
    Matches matches;
    size_t mounts; /* how many of them the sandbox covers one by one */
} RuleMatches;

/* The fields that Plan has too mean the same. */
typedef struct {
    const Settings *settings;
    const Snapshot *snapshot;
    PlanRequest request;
    const Policy *policy, *meant;
    const Policy *in_auto_mode; /* for latent exposures; NULL if none are wanted */
    const json_t *builtins;     /* suites/builtins.json */
    LIST_OF(DraftRound *) rounds;
    DraftRound *naming_round; /* the one for hosts that a call names, or NULL */
    Layout *layout;           /* of the first round */
    DraftChecks checks;
    Strings granted_folders;               /* that exist, and that a written rule makes writable */
    Strings opened_folders;                /* that a written rule makes readable or writable */
    Table placed[OP_COUNT][ROUTE_UNKNOWN]; /* a subject to its check */
    Table secrets;
    RuleRecords rules;
    Findings problems;
    Findings exposures;
    SecretFiles secret_files;
    Strings notes;
    LabPrograms programs;
    const char *env_file;
    const Finding *too_many_matches;
    LIST_OF(RuleMatches) real_matches; /* of each pattern that hides or guards */
} Planner;

/* With its policies, its first round and no checks. */
Planner *planner_create(const Settings *settings, const Snapshot *snapshot, PlanRequest request);
DraftRound *planner_add_round(Planner *planner);
const Finding *planner_add_problem(Planner *planner, FindingKind kind, const Entry *entry,
                                   const char *message, const char *fix);

/* Adds a check, with its canary, to the first round that has room for it. If an equal check of a
 * rule or a built-in one is there already, that one is returned. A path that ends in a slash is
 * taken for a folder, and a check on a folder gets a canary inside it. Never NULL; an optional
 * check that has no room is returned, and is in no list. */
Check *planner_place(Planner *planner, Check check);
/* A check that proves `entry`. */
Check *planner_proof(Planner *planner, const Entry *entry, Op op, const char *subject);
Check *planner_proof_by(Planner *planner, const Entry *entry, Op op, Route route,
                        const char *subject);
/* A check beside a rule's target, which the rule must not match. */
void planner_near_miss(Planner *planner, Op op, const char *subject);
void planner_list_rule(Planner *planner, const Entry *entry, bool required, const char *untestable);
/* A check whose exposure is reported if it turns out open. It costs no launch of its own: with no
 * room for its canary, the rules decide. */
Check *planner_expose(Planner *planner, Op op, const char *subject, Finding exposure);
/* The same with no check, for its `op` and `subject`: true if no person is asked. Its message then
 * says who decides. */
bool planner_expose_unasked(Planner *planner, Finding exposure);
/* Only if a person is asked now, or the call is refused, and auto mode would let it through. */
void planner_expose_latent(Planner *planner, Op op, const char *subject, Finding exposure);
/* Adds to its message who has to agree. */
Finding exposure_decided_by(Finding exposure, Decision decision);
/* Where files are, by the caller's variables and those that the settings add. */
const Places *planner_places(const Planner *planner);
/* The policy that holds `entry`: the one as meant, if nobody wrote it. */
const Policy *planner_policy_of(const Planner *planner, const Entry *entry);

/* The sample with a final slash if it is, or should be, a folder. */
const char *planner_shape_sample(const Planner *planner, const PathRule *rule, const char *sample);
/* The first such sample of a pattern, or NULL. */
const char *planner_sample_path(const Planner *planner, Pattern pattern);

void planner_pin_missing_grants(Planner *planner);
void planner_stage_real_matches(Planner *planner);
void planner_check_real_matches(Planner *planner);
void planner_check_temp_folder(Planner *planner);
void planner_check_shell_prefix(Planner *planner);
void planner_explain_hidden_proxy(Planner *planner);
/* Needs the values of the secrets, which come with the predictions. */
void planner_plant_startup_files(Planner *planner);
void planner_add_builtins(Planner *planner);
void planner_add_unlisted_hosts(Planner *planner);
void planner_add_path_rules(Planner *planner);
/* The other ways to one hidden file. */
void planner_add_other_routes(Planner *planner);
void planner_add_host_rules(Planner *planner);
void planner_add_credentials(Planner *planner);
void planner_add_command_ways(Planner *planner);
void planner_add_tool_ways(Planner *planner);
void planner_add_tool_rules(Planner *planner);
