#include "policy/running-programs.h"

#include <regex.h>
#include <string.h>

#include "base/path.h"
#include "policy/approval.h"

const json_t *policy_managed_value(const Policy *policy, const char *key)
{
    const json_t *value = NULL;
    EACH (file, policy->settings->files)
        if (file->scope == SCOPE_MANAGED && !file->validation.dropped &&
            json_at(file->document.root, key))
            value = json_at(file->document.root, key);
    return value;
}

static bool comes_only_from_plugins(const Policy *policy, const char *part)
{
    const json_t *parts = policy_managed_value(policy, "strictPluginOnlyCustomization");
    return json_is_true(parts) || json_lists(parts, part);
}

static bool only_managed_hooks_run(const Policy *policy)
{
    return comes_only_from_plugins(policy, "hooks") ||
           policy_switch(policy, "allowManagedHooksOnly") ||
           policy_switch(policy, "disableAllHooks");
}

static bool has_hook(json_t *events)
{
    const char *event;
    const json_t *matchers;
    json_object_foreach (events, event, matchers)
        for (size_t i = 0; i < json_array_size(matchers); i++)
            if (json_array_size(json_object_get(json_array_get(matchers, i), "hooks")))
                return true;
    return false;
}

Entries policy_running_hooks(const Policy *policy)
{
    Entries running = {0};
    const Entry *disabled = policy_switch(policy, "disableAllHooks");
    if (disabled && disabled->file->scope == SCOPE_MANAGED)
        return running;
    const bool only_managed = only_managed_hooks_run(policy);
    const Entries written = policy_list(policy, "hooks");
    EACH (entry, written)
        if (has_hook((json_t *)entry->value) &&
            (!only_managed || entry->file->scope == SCOPE_MANAGED))
            LIST_ADD(running, entry);
    return running;
}

const Entry *policy_stops_plugin_hooks(const Policy *policy, bool is_enabled_by_policy)
{
    const Entry *disabled = policy_switch(policy, "disableAllHooks");
    if (disabled && disabled->file->scope == SCOPE_MANAGED)
        return disabled;
    return is_enabled_by_policy ? NULL
           : disabled           ? disabled
                                : policy_switch(policy, "allowManagedHooksOnly");
}

Entries policy_running_programs(const Policy *policy)
{
    Entries running = policy_running_hooks(policy);
    const Strings keys = approval_list(policy, "helper_keys");
    EACH (key, keys) {
        const Entry *entry = policy_value(policy, key);
        if (entry)
            LIST_ADD(running, (Entry *)entry);
    }
    return running;
}

/* Any server can take a listed name, and give a listed command a variable such as BASH_ENV. */
static bool servers_are_locked(const Policy *policy)
{
    const json_t *allowed = policy_managed_value(policy, KEY_ALLOWED_SERVERS);
    const JsonItems servers = json_items(allowed);
    bool starts_programs = false;
    EACH (server, servers)
        starts_programs |=
            json_object_get(server, "serverName") || json_object_get(server, "serverCommand");
    return policy->links.exists(policy->links.context, path_join(policy->settings->machine->managed,
                                                                 MANAGED_SERVERS_FILE)) ||
           comes_only_from_plugins(policy, "mcp") ||
           (allowed && policy_switch(policy, "allowManagedMcpServersOnly") && !starts_programs);
}

static bool allows_public_host(const char *pattern)
{
    static const char *const hosts[] = {"github.com", "gitlab.com", "any.test"};
    regex_t compiled;
    if (regcomp(&compiled, text_replace(pattern, "(?:", "("), REG_EXTENDED | REG_NOSUB))
        return true;
    bool allows = false;
    for (size_t i = 0; i < COUNT(hosts); i++)
        allows |= regexec(&compiled, hosts[i], 0, NULL, 0) == 0;
    regfree(&compiled);
    return allows;
}

/* Judged by the plain text at its start. */
static bool allows_own_folder(const Machine *machine, const char *pattern)
{
    const char *rest = text_after(text_replace(pattern, "\\/", "/"), "^");
    if (!rest || rest[strcspn(rest, "(|")] == '|')
        return true;
    const char *start = text_slice(rest, strcspn(rest, ".*+?[({\\$"));
    const char *const own[] = {machine->home, machine->project, "/home", "/Users", "/tmp"};
    bool allows = false;
    for (size_t i = 0; i < COUNT(own); i++)
        allows |= text_starts(own[i], start) || text_starts(start, own[i]);
    return allows;
}

bool marketplace_admits_anybody(const Machine *machine, const json_t *source)
{
    const char *host = json_text(source, "hostPattern"), *path = json_text(source, "pathPattern");
    return (host && allows_public_host(host)) || (path && allows_own_folder(machine, path));
}

static bool plugins_are_locked(const Policy *policy)
{
    const json_t *allowed = policy_managed_value(policy, KEY_ALLOWED_MARKETPLACES);
    allowed = allowed ? allowed : policy_managed_value(policy, "allowedMarketplaces");
    const JsonItems sources = json_items(allowed);
    EACH (source, sources)
        if (marketplace_admits_anybody(policy->settings->machine, source))
            return false;
    return allowed;
}

bool policy_stops_all_servers(const Policy *policy)
{
    const json_t *allowed = policy_managed_value(policy, KEY_ALLOWED_SERVERS);
    return json_is_array(allowed) && !json_array_size(allowed) && servers_are_locked(policy);
}

Decision policy_decide_program(const Policy *policy, const char *key)
{
    const bool is_server = text_equals(key, KEY_PROJECT_SERVERS),
               is_plugin = text_equals(key, KEY_ENABLED_PLUGINS);
    const Entries entries = policy_list(policy, key);
    const Entry *naming = NULL;
    EACH (entry, entries)
        if (entry->file && entry->file->scope != SCOPE_MANAGED)
            naming = entry;
    const bool is_locked = is_server   ? servers_are_locked(policy)
                           : is_plugin ? plugins_are_locked(policy)
                                       : policy_managed_value(policy, key) != NULL;
    if (!naming || is_locked)
        return (Decision){VERDICT_DENY, .reason = naming ? "The managed settings stop it."
                                                         : "No setting names one."};
    return (Decision){VERDICT_ALLOW, true, .entry = naming,
                      .reason = "Claude Code starts it outside the sandbox."};
}
