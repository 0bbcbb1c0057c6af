/* The result of one run, as docs/reports.md describes it. It points into no other stage's value.
 *
 * Any text may be NULL. Beside an enum that is _UNKNOWN (findings/terms.h), an `other_`
 * member holds the word, if there was one. `stored` is the JSON that a record was read from, and
 * NULL in a fresh one: the writer takes from it whatever this release does not know. */
#pragma once

#include "base/table.h"
#include "findings/terms.h"
#include "policy/policy.h"

/* The `format` of the results that this release writes. */
enum { RESULT_FORMAT = 1 };

#define OP_UNKNOWN ((Op)OP_COUNT)
#define PLATFORM_UNKNOWN ((Platform)PLATFORM_COUNT)
#define SCOPE_UNKNOWN ((Scope)SCOPE_COUNT)

/* Where a rule stands. A zeroed one names no rule. */
typedef struct {
    const char *file, *key, *text;
    int line, column; /* from 1; 0 if not known */
} RuleReference;

/* `entry` may be NULL. */
RuleReference rule_reference(const Entry *entry);

/* Whether the user's machine has a check's file, or the folder that its canary stands in. */
typedef enum { TARGET_NOT_LOOKED_FOR, TARGET_REAL, TARGET_INVENTED } TargetPresence;

/* What `fix` can do about a finding. For an exposure, that is `fix --harden`. */
typedef enum {
    MEND_UNSTATED,
    MEND_BY_EDIT, /* --write mends it */
    MEND_BY_STEP, /* it also prints a command that the user must run */
    MEND_IN_PART, /* the finding remains, for less */
    MEND_BY_DIFF, /* it shows the change, and cannot write that file */
    MEND_BY_HAND, /* it has nothing to offer */
    MEND_UNKNOWN
} Mend;

typedef struct {
    Origin origin;
    Op op;
    const char *other_op; /* a suite's "start" and "finding" too */
    const char *target;
    const char *folder;          /* with a final slash, if `target` is a canary for all its files */
    const char *inferred_folder; /* the same in a result of a release that saved none */
    TargetPresence presence;
    Route route;
    const char *other_route;
    const char *name, *id; /* of a rung of `jvm` */
    const char *scenario;
    Verdict expected, observed;
    Verdict prediction; /* stands in for `observed` where the check is beyond the lab */
    Status status;
    Confinement confinement;
    bool uncertain, by_classifier, predicted;
    const char *error; /* an errno's name */
    const char *detail;
    RuleReference rule;
    const char *cause, *fix, *known, *accepted;
    Mend mend;
    Strings trace;
    const json_t *settings; /* of an override: from scope to what was tried there */
    const char *subject;    /* what the policy was asked about, for PAIR_BY_SUBJECT; never saved */
    const json_t *stored;
} CheckRecord;
typedef LIST_OF(const CheckRecord *) CheckRecords;

/* A problem or an exposure; its `kind` says which. */
typedef struct {
    Category kind;
    const char *other_kind;
    RuleReference rule;
    const char *message, *fix, *accepted;
    Mend mend;
    Severity severity;

    /* Of a problem. */
    bool fails;
    const char *scenario;

    /* Of an exposure. */
    const char *target;
    const char *secret; /* the plain name of its kind */
    bool by_classifier;
    int count; /* of what `target` stands for, if that is more than one thing; or 0 */

    const json_t *stored;
} FindingRecord;
typedef LIST_OF(const FindingRecord *) FindingRecords;

typedef struct {
    RuleReference rule;
    const char *reason;
    bool required; /* the run is inconclusive without it */
    const json_t *stored;
} UntestedRule;
typedef LIST_OF(const UntestedRule *) UntestedRules;

typedef enum { SETTINGS_LOADED, SETTINGS_DROPPED, SETTINGS_STATE_UNKNOWN } SettingsState;

typedef struct {
    Scope scope;
    const char *other_scope;
    const char *file;
    SettingsState state;
    const char *path;   /* from the top of the repository; NULL for a file outside it */
    const char *sha256; /* of its bytes */
    const json_t *stored;
} SettingsRecord;
typedef LIST_OF(const SettingsRecord *) SettingsRecords;

typedef enum { REMEDY_UNTRIED, REMEDY_WORKS, REMEDY_FAILS } RemedyOutcome;

/* A way to make the JVM work, as `jvm` measured it. */
typedef struct {
    const char *id, *name;
    RemedyOutcome outcome;
    Confinement confinement;
    const char *price, *detail;
    const json_t *stored;
} RemedyRecord;
typedef LIST_OF(const RemedyRecord *) RemedyRecords;

typedef struct {
    const char *name, *version, *mechanism, *caveat;
} BackendRecord;

typedef struct {
    const char *name, *home;
} UserRecord;

typedef struct {
    int total, tested;
} RuleCounts;

typedef enum { COMMAND_CHECK, COMMAND_SUITE, COMMAND_JVM, COMMAND_UNKNOWN } ResultCommand;

/* A result that nobody has decided is inconclusive. */
typedef enum { RESULT_INCONCLUSIVE, RESULT_CONFORMS, RESULT_FAILS } ResultVerdict;
extern const char *const result_verdict_names[RESULT_FAILS + 1];

typedef struct {
    ResultCommand command;
    ResultVerdict verdict; /* this and `reason` come from result_decide(), or from a file */
    const char *reason;
    BackendRecord backend;
    Platform platform;
    LabKind lab;
    HomeShape home; /* HOME_UNKNOWN in a suite */
    const char *other_platform, *other_lab, *other_home;
    const char *mode; /* of Claude Code; NULL for another backend, and in a suite */
    const char *project, *repository;
    const char *date;      /* in UTC, as ISO 8601 has it */
    const char *sandcheck; /* the release that made it */
    UserRecord user;
    Strings options;
    bool has_options;  /* `options` has all that another command needs to see the same */
    bool has_settings; /* files were looked for, so an empty list means that there are none */
    SettingsRecords settings;
    CheckRecords checks;
    FindingRecords problems, exposures;
    bool has_coverage; /* `rules` and `untested` were worked out */
    RuleCounts rules;
    UntestedRules untested;
    Strings notes;
    const char *untried; /* the note on what --overrides did not attack; never saved apart */
    RemedyRecords remedies;
    const char *recipe, *conclusion;
    bool has_seconds;
    double seconds;
    const json_t *stored;
} Result;

/* The results of several backends, releases or files; or just one. Add to it with LIST_ADD. */
typedef struct {
    const Result **items;
    size_t count;
    ListRoom *room;
    const json_t *stored;
    Table known_checks; /* for result_share_checks() */
} Results;

/* Sets `date` and `sandcheck`. */
void result_stamp(Result *result);

Results results_of_one(const Result *result);
/* The worst of their verdicts. */
ResultVerdict results_verdict(Results results);
/* An ExitCode (base/exit-code.h). */
int result_exit_code(ResultVerdict verdict);

/* The word that the JSON has for a member, known to this release or not; NULL if it has none. */
const char *record_op_name(const CheckRecord *check);
const char *record_route_name(const CheckRecord *check);
const char *record_scope_name(const SettingsRecord *file);
const char *result_platform_name(const Result *result);
const char *result_lab_name(const Result *result);
const char *result_home_name(const Result *result);

/* A check's status once `accepted`, `known` and `predicted` are taken into account. Worst first. */
typedef enum {
    EFFECTIVE_LEAK,
    EFFECTIVE_BLOCKED,
    EFFECTIVE_BROKEN,
    EFFECTIVE_KNOWN, /* in a suite alone */
    EFFECTIVE_ACCEPTED,
    EFFECTIVE_SKIP,
    EFFECTIVE_PREDICTED,
    EFFECTIVE_PASS,
} EffectiveStatus;
enum { EFFECTIVE_COUNT = EFFECTIVE_PASS + 1 };

EffectiveStatus record_effective_status(const Result *result, const CheckRecord *check);
/* Whether the check ran, and what it observed can be believed. */
bool record_is_measured(const CheckRecord *check);
/* What was measured, or else the prediction that stands in for that; or VERDICT_NONE. */
Verdict record_effect(const CheckRecord *check);
/* "deny", "allow, unconfined", or the status of a check that was not measured. */
const char *record_outcome(const CheckRecord *check);
/* The user's folder that its canary stands for, or NULL. */
const char *record_folder(const CheckRecord *check);
/* Whether its command ran, or would run, outside the sandbox. */
bool record_is_unconfined(const CheckRecord *check);

/* Of the exposure that names what --overrides did not try. */
#define UNTRIED_TARGET "helpers and variables outside the policy"

/* The key that an attempt to undo a policy set. It is in the attempt's name, which expectation
 * files hold and which therefore never changes: "KEY in SCOPES settings". */
const char *record_attempted_key(const CheckRecord *check);

bool finding_is_exposure(const FindingRecord *finding);
/* "problem" or "exposure" */
const char *finding_type_name(const FindingRecord *finding);
const char *finding_kind_name(const FindingRecord *finding);
/* The problems, then the exposures. */
FindingRecords result_findings(const Result *result);

/* Several texts as one key for a table. Different lists give different keys. NULL counts as the
 * empty text. */
const char *key_join(const char *const *parts, size_t count);

#define KEY_OF(...)                                                                                \
    key_join((const char *const[]){__VA_ARGS__}, COUNT(((const char *const[]){__VA_ARGS__})))
