#include "settings/mistakes.h"

#include <ctype.h>
#include <string.h>

#include "base/path.h"
#include "settings/spelling.h"
#include "settings/text-mistakes.h"

static const char *first_name(const char *path)
{
    while (text_starts(path, "./") || text_starts(path, "/"))
        path++;
    return text_slice(path, strcspn(path, "/"));
}

/* Only variables that hold a place, so that no secret gets into a report. */
static const char *value_of(const Machine *machine, const char *name)
{
    static const char *const fixed[][2] = {
        {"HOME", "~"},
        {"PWD", "."},
        {"CLAUDE_PROJECT_DIR", "."},
        {"XDG_CONFIG_HOME", "~/.config"},
        {"XDG_CACHE_HOME", "~/.cache"},
        {"XDG_DATA_HOME", "~/.local/share"},
        {"XDG_STATE_HOME", "~/.local/state"},
    };
    const char *own = text_starts(name, "XDG_") ? machine_variable(machine, name) : NULL;
    if (text_starts(own, "/"))
        return own;
    for (size_t i = 0; i < COUNT(fixed); i++)
        if (text_equals(name, fixed[i][0]))
            return fixed[i][1];
    return text_equals(name, "USER") || text_equals(name, "LOGNAME") ? path_name(machine->home)
                                                                     : NULL;
}

/* `meant` is absolute, or starts with "~" or ".". */
static RuleMistake find_variable(const Machine *machine, const char *path)
{
    const char *dollar = strchr(path, '$');
    if (!dollar)
        return (RuleMistake){0};
    const char *name = dollar + 1 + (dollar[1] == '{');
    size_t length = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
    if (!length || (dollar != path && dollar[-1] != '/') || islower((unsigned char)name[length]))
        return (RuleMistake){0};
    const char *value = value_of(machine, text_slice(name, length));
    const char *rest = name + length + (name[length] == '}');
    const char *before =
        text_slice(path, value && strchr("/~.", *value) ? 0 : (size_t)(dollar - path));
    return rule_mistake_create(
        text_format("Variables are not expanded in paths, so this names a folder called %.*s.",
                    (int)(rest - dollar), dollar),
        value ? text_format("%s%s%s", before, value, rest) : NULL);
}

static RuleMistake find_false_home(const Machine *machine, const char *path)
{
    const char *start = path + strspn(path, "/"),
               *own = text_format("~%s", path_name(machine->home));
    if (start != path && path_within(start, "~"))
        return rule_mistake_create(
            text_format("%.*s~/ names a folder called ~, not the home.", (int)(start - path), path),
            start);
    if (path[0] == '~' && isalpha((unsigned char)path[1]))
        return rule_mistake_create("~NAME is not expanded: it names a folder of that very name.",
                                   path_within(path, own)
                                       ? text_format("~/%s", path_below(path, own))
                                       : path_join(path_parent(machine->home), path + 1));
    return (RuleMistake){0};
}

/* "a.{x,y}" and "a, b" each name one odd file. */
static RuleMistake find_list(const char *path)
{
    const char *open = strchr(path, '{'), *close = open ? strchr(open, '}') : NULL;
    RuleMistake found = {0};
    if (close && memchr(open, ',', (size_t)(close - open))) {
        found.message = "Braces are ordinary characters in a path, not a choice.";
        Strings choices = text_split(text_slice(open + 1, (size_t)(close - open - 1)), ',');
        EACH (choice, choices)
            LIST_ADD(found.meant,
                     text_format("%.*s%s%s", (int)(open - path), path, choice, close + 1));
    }
    for (const char *comma = path; !found.message && (comma = strchr(comma, ',')); comma++) {
        if (!comma[1] || !strchr("./~*", comma[1 + strspn(comma + 1, " ")]))
            continue;
        found.message = "A rule holds one path, so the comma is part of its name.";
        Strings paths = text_split(path, ',');
        EACH (each, paths)
            LIST_ADD(found.meant, text_trim(each));
    }
    return found;
}

static RuleMistake find_foreign_syntax(const Machine *machine, const char *path)
{
    size_t length = strlen(path);
    if (length > 2 && strchr("\"'", path[0]) && path[length - 1] == path[0])
        return rule_mistake_create("The quotes are taken as part of the name.",
                                   text_slice(path + 1, length - 2));
    for (const char *at = path; !strchr(path, '/') && (at = strchr(at, '\\')); at++)
        if (isalnum((unsigned char)at[1]) || at[1] == '.')
            return rule_mistake_create("A backslash does not separate folders here.",
                                       strchr(path, ':') ? NULL : text_replace(path, "\\", "/"));
    RuleMistake found = find_variable(machine, path);
    found = found.message ? found : find_false_home(machine, path);
    return found.message ? found : find_list(path);
}

/* A file may really have such a name. */
static RuleMistake find_disguise(const Machine *machine, const char *anchor, const char *path)
{
    const Disguise disguise = characters_find_disguise_of_name(path);
    if (!disguise.first)
        return (RuleMistake){0};
    /* Up to the end of the last name that has no wildcard. */
    size_t length = strcspn(path, "*?");
    while (path[length] && length && path[length] != '/')
        length--;
    const char *literal = text_slice(path, length);
    const bool is_real =
        characters_find_disguise_of_name(literal).first &&
        machine_has(machine, strchr("/~", *literal) ? machine_expand(machine, literal)
                                                    : path_join(anchor, literal));
    return is_real ? (RuleMistake){0} : rule_mistake_from_disguise(disguise);
}

static bool has_entry(const Machine *machine, const char *folder, const char *name)
{
    return machine_has(machine, path_join(folder, name));
}

static bool is_usual_root_folder(const Machine *machine, const char *name)
{
    static const char *const usual[] = {"home", "Users",   "root",    "etc",    "tmp", "var",
                                        "usr",  "opt",     "mnt",     "srv",    "run", "proc",
                                        "sys",  "Volumes", "Library", "private"};
    return text_index(usual, COUNT(usual), name) >= 0 ||
           text_equals(name, first_name(machine->home)) ||
           text_equals(name, first_name(machine->project));
}

/* Whether a relative `path` points at something of the anchor's own, and so was meant there. */
static bool belongs_to_anchor(const Machine *machine, const char *anchor, const char *path)
{
    const char *name = first_name(path);
    if (text_equals(anchor, machine->project))
        return true;
    if (text_equals(name, ".") || text_equals(name, ".."))
        return path_within(machine->project, path_join(anchor, path)) && text_equals(name, "..");
    return has_entry(machine, anchor, name) && !has_entry(machine, machine->project, name);
}

/* "./x" means the project only in some scopes. */
static const char *in_project(const Machine *machine, const char *anchor, const char *relative)
{
    if (text_equals(anchor, machine->project))
        return text_starts(relative, ".") ? relative : text_format("./%s", relative);
    return machine_from_home(machine, path_join(machine->project, relative));
}

RuleMistake rule_mistake_in_sandbox_path(const Machine *machine, const Entry *entry,
                                         const char *path)
{
    const char *anchor = entry_anchor(entry, machine);
    RuleText rule = rule_text_parse(path = characters_trim(path));
    RuleMistake found = find_disguise(machine, anchor, path);
    found = found.message ? found : find_foreign_syntax(machine, path);
    if (rule.content && (text_equals(rule.tool, "Read") || text_equals(rule.tool, "Edit")))
        found = rule_mistake_create(
            "This list takes a bare path. Read() and Edit() belong in permissions.", rule.content);
    for (size_t i = 0; i < found.meant.count; i++)
        if (!strchr("/~", *found.meant.items[i]))
            found.meant.items[i] = in_project(machine, anchor, found.meant.items[i]);
    if (found.message || !*path || path_within(path, "~"))
        return found;
    if (path[0] == '/' && !has_entry(machine, "/", first_name(path)) &&
        !is_usual_root_folder(machine, first_name(path)) &&
        has_entry(machine, machine->project, first_name(path)))
        return rule_mistake_create(
            "In a sandbox key a leading slash is the root of the disk, not the project.",
            in_project(machine, anchor, path + strspn(path, "/")));
    if (path[0] == '/' || belongs_to_anchor(machine, anchor, path))
        return found;
    return rule_mistake_create(
        text_format("In %s settings a relative path starts at %s, not at the project.",
                    scope_names[entry->file->scope], machine_abbreviate(machine, anchor)),
        in_project(machine, anchor, path));
}

static RuleMistake check_single_slash(const Machine *machine, const char *anchor, const char *path)
{
    const char *name = first_name(path);
    const char *start =
        text_equals(anchor, machine->project) ? "the project" : machine_abbreviate(machine, anchor);
    bool at_root = is_usual_root_folder(machine, name) ||
                   (has_entry(machine, "/", name) && !has_entry(machine, machine->project, name) &&
                    !text_equals(name, "bin") && !text_starts(name, "lib"));
    if (path_within(path, machine->home) || path_within(path, machine->project) ||
        (at_root && !has_entry(machine, anchor, name)))
        return rule_mistake_create(
            text_format("One leading slash starts at %s, not at the root of the disk.", start),
            text_format("/%s", path));
    if (belongs_to_anchor(machine, anchor, path))
        return (RuleMistake){0};
    return rule_mistake_create(
        text_format("One leading slash starts at %s, not at the project.", start),
        text_format(".%s", path));
}

bool rule_path_is_bare_anchor(const char *path)
{
    static const char *const anchors[] = {".", "./", "./.", "~", "~/", "~/.", "/", "//"};
    return text_index(anchors, COUNT(anchors), path) >= 0;
}

static RuleMistake check_bare_anchor(const Entry *entry, const char *tool, const char *path)
{
    /* The project is readable anyway, and an Edit rule still opens the folder to commands. */
    if (text_ends(entry->name, ".allow") && (*path == '.' || !text_equals(tool, "Read")))
        return (RuleMistake){0};
    return rule_mistake_create(text_format("To the file tools \"%s\" matches nothing.", path),
                               *path == '.'   ? "./**"
                               : *path == '~' ? "~/**"
                               : path[1]      ? "//**"
                                              : NULL);
}

RuleMistake rule_mistake_in_rule_path(const Settings *settings, const Entry *entry, RuleText rule)
{
    const Machine *machine = settings->machine;
    const char *path = characters_trim_end(rule.content);
    const bool binds_commands =
        text_ends(entry->name, ".deny") ||
        (text_ends(entry->name, ".allow") && text_equals(rule.tool, "Edit"));
    if (binds_commands && !text_equals(path, rule.content) &&
        !settings_trim_rules_for_commands(settings))
        return rule_mistake_create("For commands, the white space at its end is part of the name.",
                                   path);
    if (rule_path_is_bare_anchor(path))
        return check_bare_anchor(entry, rule.tool, path);
    if (path[0] == '!')
        return rule_mistake_create(
            "For commands a leading ! is part of the name, and negates nothing.", NULL);
    RuleMistake found = find_disguise(machine, machine->project, path);
    found = found.message ? found : find_foreign_syntax(machine, path);
    for (size_t i = 0; i < found.meant.count && strchr(path, '$'); i++)
        if (found.meant.items[i][0] == '/')
            found.meant.items[i] =
                text_format("//%s", found.meant.items[i] + strspn(found.meant.items[i], "/"));
    if (found.message || path[0] != '/' || path[1] == '/' || !path[1])
        return found;
    return check_single_slash(machine, entry_anchor(entry, machine), path);
}

static RuleMistake check_permission(const Settings *settings, const Entry *entry, const char *text)
{
    RuleText rule = rule_text_parse(text);
    const Disguise name = characters_find_disguise_of_name(rule.tool);
    if (!rule.content)
        return rule_mistake_from_disguise(name);
    const char *tool = spelling_consulted_tool(name.plain), *prefix = "";
    const char *domain = text_after(rule.content, "domain:");
    RuleMistake found = {0};
    if (text_equals(tool, "Read") || text_equals(tool, "Edit")) {
        found = rule_mistake_in_rule_path(settings, entry, (RuleText){tool, rule.content});
    } else if (text_equals(tool, "Bash")) {
        found = rule_mistake_in_command(rule.content, !text_ends(entry->name, ".allow"));
    } else if (text_equals(tool, "WebFetch") && domain) {
        found = rule_mistake_in_domain(domain, false);
        prefix = found.meant.count ? "domain:" : "";
    }
    if (!text_equals(tool, rule.tool)) {
        found.message =
            name.first ? text_format("No tool has this name: it holds %s.", name.first)
                       : text_format("%s(...) rules are never consulted: only %s(...) rules are.",
                                     rule.tool, tool);
        if (!found.meant.count)
            LIST_ADD(found.meant, rule.content);
    }
    for (size_t i = 0; i < found.meant.count; i++)
        found.meant.items[i] = text_format("%s(%s%s)", tool, prefix, found.meant.items[i]);
    return found;
}

static RuleMistake check_exclusion(const Entry *entry, const char *pattern)
{
    const RuleText rule = rule_text_parse(pattern);
    if (text_equals(rule.tool, "Bash") && rule.content)
        return rule_mistake_create("This list takes a bare pattern. Bash() belongs in permissions.",
                                   rule.content);
    RuleMistake found = rule_mistake_in_command(pattern, false);
    /* An item of this list cannot stand for several. */
    found.meant.count = found.meant.count > 0;
    if (found.message)
        return found;
    const json_t *all = json_at(entry->file->validation.loaded, entry->name);
    const char *open = text_format("%s *", pattern);
    if (strpbrk(pattern, " *") || json_lists(all, open) ||
        json_lists(all, text_format("%s:*", pattern)))
        return (RuleMistake){0};
    return rule_mistake_create(
        "A bare name in excludedCommands matches only that word, with no arguments.", open);
}

static RuleMistake check_text(const Settings *settings, const Entry *entry, const char *text)
{
    static const char *const permission_lists[] = {KEY_ALLOW_RULES, KEY_ASK_RULES, KEY_DENY_RULES};
    if (text_index(permission_lists, COUNT(permission_lists), entry->name) >= 0)
        return check_permission(settings, entry, text);
    if (text_starts(entry->name, "sandbox.filesystem.") ||
        text_equals(entry->name, KEY_CREDENTIALS_FILES))
        return rule_mistake_in_sandbox_path(settings->machine, entry, text);
    if (text_starts(entry->name, "sandbox.network.") && text_ends(entry->name, "Domains"))
        return rule_mistake_in_domain(text, text_ends(entry->name, "allowedDomains"));
    if (text_equals(entry->name, KEY_EXCLUDED_COMMANDS))
        return check_exclusion(entry, text);
    return (RuleMistake){0};
}

Mistake mistakes_find(const Settings *settings, const Entry *entry)
{
    bool wrapped = json_is_object(entry->value);
    Strings texts = json_strings(wrapped ? json_object_get(entry->value, "path") : entry->value);
    EACH (text, texts) {
        RuleMistake found = check_text(settings, entry, text);
        if (!found.message)
            continue;
        json_t *meant = found.meant.count > 1 ? json_from_strings(found.meant)
                        : found.meant.count   ? json_from_text(found.meant.items[0])
                                              : NULL;
        if (meant && wrapped) {
            json_t *path = meant;
            json_object_set_new(meant = json_deep_copy(entry->value), "path", path);
        }
        return (Mistake){found.message, meant, found.only_example};
    }
    return (Mistake){0};
}

const json_t *mistakes_mend_rejected(const char *key, const json_t *value)
{
    if (!text_starts(key, "permissions.") || !text_ends(key, "]") || !json_is_string(value))
        return value;
    char *text = text_trim(characters_find_disguise(json_string_value(value)).plain);
    text[0] = (char)toupper((unsigned char)text[0]);
    if (strchr(text, '(') && !text_ends(text, ")"))
        text = text_format("%s)", text);
    RuleText rule = rule_text_parse(text);
    if (text_equals(rule.tool, "WebFetch") && rule.content &&
        !text_starts(rule.content, "domain:")) {
        Strings hosts = rule_mistake_in_domain(rule.content, false).meant;
        text = text_format("WebFetch(domain:%s)", hosts.count ? hosts.items[0] : rule.content);
    }
    return json_from_text(text);
}
