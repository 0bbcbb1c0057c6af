#include "policy/policy.h"

#include <string.h>

#include "base/path.h"
#include "policy/approval.h"
#include "policy/commands.h"
#include "policy/credentials.h"
#include "policy/hosts.h"
#include "policy/macos.h"
#include "policy/paths.h"
#include "policy/running-programs.h"
#include "policy/tool-rules.h"
#include "policy/tools.h"
#include "settings/mistakes.h"

static const Permission *create_permission(const Policy *policy, const Entry *entry,
                                           Verdict verdict, RuleText rule, const char *path)
{
    const Machine *machine = policy->settings->machine;
    Permission *permission = NEW(Permission);
    *permission = (Permission){entry, verdict, rule.tool, .content = rule.content};
    if (path)
        permission->pattern = pattern_from_rule(path, entry_anchor(entry, machine),
                                                verdict != VERDICT_ALLOW, machine);
    return permission;
}

static void add_permission(Policy *policy, const Entry *entry, Verdict verdict, RuleText rule)
{
    bool takes_path = text_equals(rule.tool, "Read") || text_equals(rule.tool, "Edit");
    const char *path = takes_path && rule.content ? characters_trim_end(rule.content) : NULL;
    const bool keeps_blanks = path && !settings_trim_rules_for_commands(policy->settings);
    const char *for_sandbox = keeps_blanks ? rule.content : path;
    const Permission *permission = create_permission(policy, entry, verdict, rule, for_sandbox);
    if (entry->still_binds != BINDS_TOOLS)
        LIST_ADD(policy->sandbox_permissions, permission);
    /* The tools take "./name" for "name", which matches at any depth. */
    const char *name = text_after(path, "./");
    if (name && *name && !strchr(name, '/') && !text_equals(name, "~"))
        path = name;
    if (path != for_sandbox)
        permission = create_permission(policy, entry, verdict, rule, path);
    if (entry->still_binds != BINDS_SANDBOX && !rule_path_is_bare_anchor(path))
        LIST_ADD(policy->permissions, permission);
}

static void add_permissions(Policy *policy, const char *name, Verdict verdict)
{
    Entries entries = settings_list(policy->settings, name, policy->reading);
    EACH (entry, entries) {
        Strings texts = json_strings(entry->value);
        EACH (text, texts)
            add_permission(policy, entry, verdict, rule_text_parse(text));
    }
}

static const Entry *find_platform_exclusion(const Policy *policy)
{
    static const char *const names[PLATFORM_COUNT] = {"linux", "macos", "wsl"};
    Entries listed = policy_list(policy, KEY_ENABLED_PLATFORMS);
    EACH (entry, listed)
        if (text_equals(json_string_value(entry->value),
                        names[policy->settings->platform_release.platform]))
            return NULL;
    return listed.count ? listed.items[0] : NULL;
}

static void decide_enabled(Policy *policy)
{
    const Entry *excluded = find_platform_exclusion(policy);
    const Entry *covers = policy_value(policy, KEY_NETWORK_COVERS);
    policy->switch_entry = excluded ? excluded : policy_value(policy, KEY_SANDBOX_ENABLED);
    policy->enabled = policy->switch_entry
                          ? json_is_true(policy->switch_entry->value)
                          : covers && text_equals(json_string_value(covers->value), "everything");
}

Policy *policy_build(const Settings *settings, Reading reading, Links links)
{
    Policy *policy = NEW(Policy);
    *policy = (Policy){.settings = settings, .reading = reading, .links = links};
    decide_enabled(policy);
    const Entry *lone_scrub = credentials_lone_scrub(policy);
    policy->scrub =
        lone_scrub ? lone_scrub : credentials_as_scrub(policy_value(policy, "env." SCRUB_VARIABLE));
    approval_choose_mode(policy);

    LIST_ADD(policy->working_folders, settings->machine->project);
    Entries added = settings_list(settings, KEY_ADDITIONAL_DIRECTORIES, reading);
    EACH (entry, added)
        LIST_ADD(policy->working_folders,
                 machine_expand(settings->machine, json_show(entry->value)));
    add_permissions(policy, KEY_DENY_RULES, VERDICT_DENY);
    add_permissions(policy, KEY_ASK_RULES, VERDICT_ASK);
    add_permissions(policy, KEY_ALLOW_RULES, VERDICT_ALLOW);

    credentials_compile(policy);
    policy->tools = tool_rules_compile(policy);
    policy->paths = paths_compile(policy);
    policy->hosts = hosts_compile(policy);
    policy->commands = commands_compile(policy);
    return policy;
}

/* Allowed if the switch called `name` is on. */
static Decision unless_switch(const Policy *policy, const char *name, const char *denial)
{
    const Entry *entry = policy_switch(policy, name);
    if (entry)
        return (Decision){VERDICT_ALLOW, .entry = entry, .reason = "The settings open this."};
    return (Decision){VERDICT_DENY, .reason = denial};
}

static Decision decide_socket(const Policy *policy, const char *path)
{
    Entries listed = policy_list(policy, KEY_ALLOW_UNIX_SOCKETS);
    EACH (entry, listed) {
        const char *allowed = machine_expand(policy->settings->machine, json_show(entry->value));
        if (path_within(policy_follow(policy, path), policy_follow(policy, allowed)))
            return (Decision){VERDICT_ALLOW, .entry = entry, .reason = "The socket is listed."};
    }
    Decision decision =
        unless_switch(policy, KEY_ALLOW_ALL_UNIX_SOCKETS, "Commands cannot open Unix sockets.");
    Decision visible = paths_decide_read(policy, path, false);
    return decision.verdict == VERDICT_ALLOW && visible.verdict == VERDICT_DENY &&
                   !policy_is_macos(policy)
               ? visible
               : decision;
}

static Decision decide_namespaces(const Policy *policy)
{
    const Settings *settings = policy->settings;
    if (!platform_release_matches(settings->platform_release,
                                  json_object_get(settings->defaults, "nestedNamespacesRefused")))
        return (Decision){VERDICT_NONE, .reason = "This release promises nothing about it."};
    const Entry *weaker = policy_switch(policy, KEY_ENABLE_WEAKER_NESTED_SANDBOX);
    if (weaker && policy_switch(policy, KEY_ALLOW_ALL_UNIX_SOCKETS))
        return (Decision){VERDICT_NONE, .entry = weaker,
                          .reason = "The weaker sandbox promises nothing about it."};
    static const char *const denial = "Commands cannot create user namespaces.";
    return policy->scrub ? (Decision){VERDICT_DENY, .reason = denial}
                         : unless_switch(policy, KEY_ALLOW_NESTED_USER_NAMESPACES, denial);
}

static Decision decide_direct(const Policy *policy, Op op, const char *place)
{
    static const char *const denial = "Commands reach the network only through the proxy.";
    if (op == OP_DNS && policy_is_macos(policy))
        return (Decision){VERDICT_NONE, .reason = "Whether macOS fences its resolver is disputed."};
    if (op == OP_BIND && !policy_is_macos(policy))
        return (Decision){VERDICT_ALLOW, .reason = "Each command has a loopback of its own."};
    bool local = op == OP_BIND || op == OP_DNS_UDP || text_equals(place, "loopback");
    if (policy_is_macos(policy) && local)
        return unless_switch(policy, KEY_ALLOW_LOCAL_BINDING, denial);
    return (Decision){VERDICT_DENY, .reason = denial};
}

static Decision decide_confined(const Policy *policy, Op op, const char *subject)
{
    switch (op) {
    case OP_READ:
    case OP_LIST: return paths_decide_read(policy, subject, op == OP_LIST);
    case OP_RENAME:
    case OP_UNLINK: return paths_decide_removal(policy, subject);
    case OP_ENV: return credentials_decide_variable(policy, subject);
    case OP_INJECT: return credentials_decide_delivery(policy, subject);
    case OP_USERNS: return decide_namespaces(policy);
    case OP_MACH: return macos_decide_service(policy, subject);
    case OP_UNIX: return decide_socket(policy, subject);
    case OP_NAMED_HOST: return hosts_decide_named(policy, subject);
    case OP_PROXY:
    case OP_SOCKS: return hosts_decide(policy, subject, op == OP_SOCKS);
    default:
        return operations[op].writes ? paths_decide_write(policy, subject)
                                     : decide_direct(policy, op, subject);
    }
}

/* Alone, the scrub leaves the network and sockets as they are. */
static Decision decide_without_sandbox(const Policy *policy, Op op, const char *subject)
{
    if (!credentials_lone_scrub(policy))
        return (Decision){VERDICT_ALLOW, .entry = policy->switch_entry,
                          .reason = "The sandbox is off."};
    if (op == OP_READ || op == OP_LIST || op == OP_ENV || op == OP_USERNS || operations[op].writes)
        return decide_confined(policy, op, subject);
    return (Decision){VERDICT_ALLOW, .entry = policy->switch_entry,
                      .reason = "sandbox.enabled is not on, and the scrub does not limit this."};
}

Decision policy_decide(const Policy *policy, Op op, const char *subject)
{
    switch (op) {
    case OP_BASH:
    case OP_RETRY: return commands_decide(policy, subject, op == OP_RETRY);
    case OP_READ_TOOL: return tools_decide_file(policy, TOOL_READ, subject);
    case OP_EDIT_TOOL: return tools_decide_file(policy, TOOL_EDIT, subject);
    case OP_WRITE_TOOL: return tools_decide_file(policy, TOOL_WRITE, subject);
    case OP_FETCH: return tools_decide_fetch(policy, subject);
    case OP_PROGRAM: return policy_decide_program(policy, subject);
    case OP_HOOK:
    case OP_MCP:
        return (Decision){VERDICT_ALLOW, .unconfined = true,
                          .reason = "Hooks and MCP servers are never sandboxed."};
    default:
        return policy->enabled ? decide_confined(policy, op, subject)
                               : decide_without_sandbox(policy, op, subject);
    }
}
