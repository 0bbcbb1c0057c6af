/* The values that a policy is made of, and the look-ups that all its parts share. */
#pragma once

#include "findings/operations.h"
#include "policy/pattern.h"

typedef enum { VERDICT_NONE, VERDICT_ALLOW, VERDICT_ASK, VERDICT_DENY } Verdict;

typedef enum {
    MODE_DEFAULT,
    MODE_ACCEPT_EDITS,
    MODE_PLAN,
    MODE_DONT_ASK,
    MODE_AUTO,
    MODE_BYPASS,
} PermissionMode;

/* An item of permissions.allow, .ask or .deny. */
typedef struct {
    const Entry *entry;
    Verdict verdict;
    const char *tool;    /* "Bash" */
    const char *content; /* inside the brackets; NULL for a bare tool name */
    Pattern pattern;     /* for Read() and Edit() with content */
} Permission;
typedef LIST_OF(const Permission *) Permissions;

typedef struct Decision {
    Verdict verdict; /* VERDICT_NONE: it cannot be predicted, and `reason` says why */
    bool unconfined; /* a command that would run outside the sandbox */
    bool prompts; /* a denial of a host that no list holds, which a yes could turn into an allow */
    bool by_classifier;    /* an allow that only a model's judgement could stop */
    bool place_is_unknown; /* of a command: `unconfined` is a guess */
    const Entry *entry;    /* the deciding rule or key; NULL if a default decides */
    const char *reason;    /* one sentence */
    const struct PathRule *path_rule;
    const struct HostRule *host_rule;
} Decision;

typedef struct {
    /* The path with every link followed. */
    const char *(*follow)(void *context, const char *path);
    bool (*exists)(void *context, const char *path);
    void *context;
} Links;

typedef struct Policy {
    const Settings *settings;
    Reading reading;
    Links links;
    bool enabled;              /* commands are sandboxed */
    const Entry *switch_entry; /* what turns that on or off, if anything does */
    const Entry *scrub;        /* CLAUDE_CODE_SUBPROCESS_ENV_SCRUB, if it is on */
    PermissionMode mode;
    const Entry *mode_entry;         /* NULL if it is the mode that Claude Code starts in */
    Strings working_folders;         /* the project and the added folders */
    Permissions permissions;         /* those that bind the tools */
    Permissions sandbox_permissions; /* those that the sandbox takes its rules from */
    struct CommandRules *commands;
    struct ToolRules *tools;
    struct PathRules *paths;
    struct HostRules *hosts;
    Table variables; /* name to its entry in sandbox.credentials.envVars */
} Policy;

extern const char *const verdict_names[VERDICT_DENY + 1];
extern const char *const mode_names[MODE_BYPASS + 1];

/* The strongest entry of that name that counts; the same if its value is `true`. */
const Entry *policy_value(const Policy *policy, const char *name);
const Entry *policy_switch(const Policy *policy, const char *name);
/* The entries of that name that bind the sandbox. */
Entries policy_list(const Policy *policy, const char *name);
bool policy_is_macos(const Policy *policy);
/* `path` with every link followed. */
const char *policy_follow(const Policy *policy, const char *path);
