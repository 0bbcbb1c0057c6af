#include "commands/diff/programs.h"

#include <regex.h>
#include <string.h>

#include "base/bundle.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/path.h"
#include "commands/diff/unprobed.h"
#include "commands/diff/untested.h"
#include "policy/running-programs.h"
#include "snapshot/scripts.h"
#include "snapshot/shell-words.h"

static const double AMPLE_SECONDS = 5;

/* One hook, for one of the things that its matcher names. */
typedef struct {
    Entry place;
    const char *event, *matcher; /* "" matches everything */
    const char *action;          /* what it does, as text */
    const char *limits;          /* the fields that make it do less */
} RunningHook;
typedef LIST_OF(RunningHook) RunningHooks;

static RunningHook describe_hook(Entry place, const char *event, const char *matcher)
{
    json_t *action = json_copy((json_t *)place.value), *limits = json_object();
    const Strings fields = json_strings(json_at(bundle_data("edits.json"), "limitingFields"));
    EACH (field, fields) {
        if (!json_is_false(json_object_get(action, field)))
            json_object_set(limits, field, json_object_get(action, field));
        json_object_del(action, field);
    }
    const char *command = json_text(action, "command");
    static const char *const spellings[] = {"\"${CLAUDE_PROJECT_DIR}\"/",
                                            "\"$CLAUDE_PROJECT_DIR\"/", "${CLAUDE_PROJECT_DIR}/"};
    for (size_t i = 0; command && !json_object_get(action, "args") && i < COUNT(spellings); i++) {
        command = text_replace(command, spellings[i], "$CLAUDE_PROJECT_DIR/");
        json_set_text(action, "command", command);
    }
    return (RunningHook){place, event, matcher, unprobed_action(action),
                         json_object_size(limits) ? unprobed_action(limits) : ""};
}

static Strings split_matcher(const char *matcher)
{
    Strings names = {0};
    if (text_starts(matcher, "^(") && text_ends(matcher, ")$") && !strchr(matcher + 2, '('))
        matcher = text_slice(matcher + 2, strlen(matcher) - 4);
    if (!matcher || !*matcher || text_equals(matcher, "*") || text_equals(matcher, ".*"))
        LIST_ADD(names, "");
    else if (strpbrk(matcher, "([\\"))
        LIST_ADD(names, matcher);
    else
        names = text_split(matcher, '|');
    if (!names.count)
        LIST_ADD(names, "");
    return names;
}

static Entry placed_at(const Entry *entry, const JsonNode *node, const char *key)
{
    Entry place = *entry;
    place.key = place.text = key;
    if (node) {
        place.line = node->position.line;
        place.column = node->position.column;
    }
    return place;
}

static void add_group(RunningHooks *hooks, const Entry *entry, const char *event, size_t index)
{
    const json_t *group = json_array_get(json_object_get(entry->value, event), index);
    const JsonNode *list =
        json_node_member(json_node_item(json_node_member(entry->node, event), index), "hooks");
    const JsonItems items = json_items(json_object_get(group, "hooks"));
    const Strings matchers = split_matcher(json_text(group, "matcher"));
    for (size_t i = 0; i < items.count; i++) {
        const JsonNode *node = json_node_item(list, i),
                       *command = json_node_member(node, "command");
        Entry place = placed_at(entry, command ? command : node, text_format("hooks.%s", event));
        place.value = items.items[i];
        EACH (matcher, matchers)
            if (json_is_object(place.value) &&
                (matchers.count == 1 ||
                 !json_lists(json_at(bundle_data("edits.json"), "retiredTools"), matcher)))
                LIST_ADD(*hooks, describe_hook(place, event, matcher));
    }
}

static RunningHooks list_hooks(const Policy *policy)
{
    RunningHooks hooks = {0};
    const Entries entries = policy_running_hooks(policy);
    EACH (entry, entries) {
        const char *event;
        const json_t *groups;
        json_object_foreach ((json_t *)entry->value, event, groups)
            for (size_t i = 0; i < json_array_size(groups); i++)
                add_group(&hooks, entry, event, i);
    }
    return hooks;
}

static bool is_plain(const char *name)
{
    return !name[strspn(name, SHELL_NAME_LETTERS "-")];
}

/* A plain name matches itself, and anything else is a regular expression. */
static bool matcher_covers(const char *wide, const char *narrow)
{
    if (!*wide || text_equals(wide, narrow))
        return true;
    const bool is_open = text_ends(narrow, ".*");
    const char *name = is_open ? text_slice(narrow, strlen(narrow) - 2) : narrow;
    regex_t pattern;
    if (is_plain(wide) || !*name || !is_plain(name) || (is_open && strpbrk(wide, "^$")) ||
        strpbrk(wide, "\\{?") || regcomp(&pattern, wide, REG_EXTENDED | REG_NOSUB))
        return false;
    const bool covers = regexec(&pattern, name, 0, NULL, 0) == 0;
    regfree(&pattern);
    return covers;
}

static bool splits_at_spaces(const RunningHook *hook)
{
    const char *command = text_or_empty(json_text(hook->place.value, "command"));
    return !text_contains(command, "\"$CLAUDE_PROJECT_DIR") &&
           !text_contains(command, "\"${CLAUDE_PROJECT_DIR");
}

/* A hook lets the call through if its time is up, or if its script is not found. */
static bool fails_sooner(const RunningHook *hook, const RunningHook *than)
{
    const json_t *own = json_object_get(hook->place.value, "timeout"),
                 *other = json_object_get(than->place.value, "timeout");
    return (own && json_number_value(own) < AMPLE_SECONDS &&
            (!other || json_number_value(own) < json_number_value(other))) ||
           (splits_at_spaces(hook) && !splits_at_spaces(than));
}

static RunningHooks hooks_only_in(RunningHooks own, RunningHooks others, bool counts_failures)
{
    Table alike = {0};
    EACH (hook, others) {
        RunningHooks *list = table_get(&alike, KEY_OF(hook.event, hook.action));
        if (!list)
            table_set(&alike, KEY_OF(hook.event, hook.action), list = NEW(RunningHooks));
        LIST_ADD(*list, hook);
    }
    RunningHooks only = {0};
    EACH (hook, own) {
        const RunningHooks *list = table_get(&alike, KEY_OF(hook.event, hook.action));
        bool is_covered = false;
        for (size_t i = 0; list && i < list->count && !is_covered; i++)
            is_covered =
                matcher_covers(list->items[i].matcher, hook.matcher) &&
                !(counts_failures && fails_sooner(&list->items[i], &hook)) &&
                (!*list->items[i].limits || text_equals(list->items[i].limits, hook.limits));
        if (!is_covered)
            LIST_ADD(only, hook);
    }
    return only;
}

static const Change *hook_opening(const RunningHook *hook, bool is_removed, const char *message,
                                  OpeningHarm harm)
{
    const char *digest = digest_text(KEY_OF(hook->matcher, unprobed_action(hook->place.value)));
    const ChangeCause cause = {rule_reference(&hook->place), is_removed,
                               .finding = edit_finding(is_removed, hook->place.key, digest)};
    return unprobed_opening(cause, hook->place.key, message, harm);
}

/* `program` is a hook or a server. An address may hold a token, so it is not shown. */
static const char *with_command(const char *sentence, const json_t *program)
{
    const char *command = unprobed_command_line(program);
    return *command ? text_format("%s: %s", sentence, unprobed_excerpt(command))
                    : text_format("%s.", sentence);
}

/* A prompt runs no code. It can only hold Claude back, unless it answers for the user. */
static bool is_only_a_prompt(const RunningHook *hook)
{
    return text_equals(json_text(hook->place.value, "type"), "prompt") &&
           !text_equals(hook->event, "PermissionRequest");
}

static bool is_guard(const Policy *policy, const RunningHook *hook)
{
    return json_object_get(json_at(policy->settings->keys, "_guards.events"), hook->event);
}

Changes programs_changed_hooks(const SettingsEdit *edit)
{
    const RunningHooks before = list_hooks(edit->before), after = list_hooks(edit->after);
    const RunningHooks came = hooks_only_in(after, before, false),
                       went = hooks_only_in(before, after, true);
    Changes changes = {0};
    EACH (hook, came)
        if (!is_only_a_prompt(&hook))
            LIST_ADD(changes,
                     hook_opening(&hook, false,
                                  with_command("A new or changed hook runs outside the sandbox",
                                               hook.place.value),
                                  OPENS_ANY_CODE));
    EACH (hook, went)
        if (is_guard(edit->after, &hook))
            LIST_ADD(
                changes,
                hook_opening(&hook, true,
                             with_command("A hook that could refuse a tool call is gone or weaker",
                                          hook.place.value),
                             OPENS_WHAT_WAS_DENIED));
    return changes;
}

static const Change *server_opening(const char *label, const Document *document, const char *name,
                                    const json_t *server)
{
    const JsonNode *node =
        json_node_member(json_node_member(document->outline, "mcpServers"), name);
    const char *key = text_format("mcpServers.%s", name);
    const ChangeCause cause = {
        {label, key, key, node ? node->position.line : 1, node ? node->position.column : 1},
        .finding = edit_finding(false, key, digest_text(unprobed_action(server)))};
    return unprobed_opening(
        cause, key, with_command("A new or changed MCP server works outside the sandbox", server),
        OPENS_ANY_CODE);
}

static bool add_servers(const Revisions *revisions, const char *path, Changes *openings,
                        StartedCommands *commands, const char **error)
{
    FileVersions versions;
    if (!versions_read(revisions, path, &versions, error))
        return false;
    const char *label = untested_label(revisions, path);
    const Document before = versions_parse(versions.before), after = versions_parse(versions.after);
    if (after.refusal)
        return error_set(error, "%s: %s", label, after.refusal);
    untested_add_if_linked_out(revisions, path, openings);
    untested_add_if_unopened(revisions, path, versions, openings);
    const char *name;
    const json_t *server;
    json_object_foreach (json_object_get(after.root, "mcpServers"), name, server) {
        LIST_ADD(*commands,
                 (StartedCommand){unprobed_command_line(server), .starter = "an MCP server"});
        if (json_text(server, "headersHelper"))
            LIST_ADD(*commands, (StartedCommand){json_text(server, "headersHelper"),
                                                 .starter = "an MCP server's helper"});
        if (!json_equal(server, json_object_get(json_object_get(before.root, "mcpServers"), name)))
            LIST_ADD(*openings, server_opening(label, &after, name, server));
    }
    return true;
}

/* Only a script of the checkout: what `npm *` or `pytest *` may run is all of the project. */
static void add_excluded_scripts(const Snapshot *snapshot, const Policy *policy,
                                 StartedCommands *commands)
{
    const Entries entries = settings_list(policy->settings, KEY_EXCLUDED_COMMANDS, AS_WRITTEN);
    EACH (entry, entries) {
        const char *text = text_or_empty(json_string_value(entry->value));
        text = text_replace(text_replace(text, ":*", ""), "*", "");
        const Strings scripts = scripts_of_command(snapshot, text, snapshot->machine->project);
        EACH (script, scripts)
            if (text_contains(text, path_name(script)))
                LIST_ADD(*commands,
                         (StartedCommand){text, "an excluded command", .only_script = script});
    }
}

bool programs_list(const Revisions *revisions, const Policy *after, Changes *openings,
                   StartedCommands *commands, const char **error)
{
    const Machine *machine = revisions->snapshot->machine;
    const RunningHooks hooks = list_hooks(after);
    EACH (hook, hooks)
        LIST_ADD(*commands, (StartedCommand){unprobed_command_line(hook.place.value), "a hook",
                                             .guards = is_guard(after, &hook)});
    const Entries helpers = policy_running_programs(after);
    EACH (helper, helpers)
        LIST_ADD(*commands,
                 (StartedCommand){unprobed_command_line(helper->value), .starter = helper->name});
    add_excluded_scripts(revisions->snapshot, after, commands);
    /* Claude Code also takes servers from the folders above the project. */
    for (const char *folder = machine->project;; folder = path_parent(folder)) {
        if (!add_servers(revisions, path_join(folder, ".mcp.json"), openings, commands, error))
            return false;
        if (!path_within(path_parent(folder), machine->git_root) || !folder[1])
            return true;
    }
}
