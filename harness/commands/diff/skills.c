#include "commands/diff/skills.h"

#include <string.h>

#include "base/bundle.h"
#include "base/digest.h"
#include "base/path.h"
#include "commands/diff/source-text.h"
#include "commands/diff/unprobed.h"
#include "commands/diff/untested.h"
#include "snapshot/shell-words.h"

enum { DEEPEST_FOLDER = 4 };

static Strings front_matter_folders(void)
{
    return json_strings(json_at(bundle_data("edits.json"), "frontMatter.folders"));
}

/* A session loads these from the folders above its project and below it. */
static bool has_front_matter(const Revisions *revisions, const char *path)
{
    const char *project = revisions->snapshot->machine->project;
    const Strings folders = front_matter_folders();
    EACH (folder, folders) {
        const char *at = strstr(path, text_format("/.claude/%s/", folder));
        const char *owner = at ? text_slice(path, (size_t)(at - path)) : NULL;
        if (owner && text_ends(path, ".md"))
            return !revisions->is_one_project || path_within(owner, project) ||
                   path_within(project, owner);
    }
    return false;
}

static const Plugin *find_plugin(Plugins plugins, const char *path)
{
    const Strings folders = front_matter_folders();
    EACH (plugin, plugins)
        EACH (folder, folders)
            if (text_ends(path, ".md") && path_within(path, path_join(plugin->root, folder)))
                return plugin;
    return NULL;
}

typedef struct {
    Strings paths;
    Table seen; /* those, and the real paths of the folders */
} SkillFiles;

static void add_skill_file(SkillFiles *files, const char *path)
{
    if (!table_get(&files->seen, path))
        LIST_ADD(files->paths, path);
    table_set(&files->seen, path, path);
}

/* git lists neither a new file, nor one behind a link. */
static void add_unlisted(const Snapshot *snapshot, const char *folder, int depth, SkillFiles *files)
{
    const char *real = snapshot_follow(snapshot, folder);
    if (table_get(&files->seen, real))
        return;
    table_set(&files->seen, real, real);
    const Listing *listing = snapshot_listing(snapshot, folder, NULL);
    EACH (item, *listing) {
        const char *path = path_join(folder, item.name);
        if (text_ends(path, ".md"))
            add_skill_file(files, path);
        else if (item.kind != FILE_REGULAR && depth < DEEPEST_FOLDER)
            add_unlisted(snapshot, path, depth + 1, files);
    }
}

static Strings listed_tools(const char *field)
{
    static const char ends[] = " \t\r\n,[]";
    Strings tools = {0};
    for (const char *at = field ? field : ""; *(at += strspn(at, ends));) {
        const char *tool = shell_words_take_one(&at, ends);
        LIST_ADD(tools, tool);
    }
    return tools;
}

static bool names_no_new_tool(const char *before, const char *after)
{
    const Strings old = listed_tools(before), tools = listed_tools(after);
    EACH (tool, tools)
        if (!strings_have(old, tool) && !text_equals(tool, "-"))
            return false;
    return true;
}

/* An agent's list of tools counts only where it has a mode of its own. */
static bool lifts_a_limit(FileVersions versions, const char *name, const char *before,
                          const char *after)
{
    if (text_equals(name, "hooks"))
        return before && text_contains(before, "PreToolUse");
    if (text_equals(name, "disable-model-invocation"))
        return text_contains(text_or_empty(before), "true") &&
               !text_contains(text_or_empty(after), "true") &&
               (front_matter_field(versions.after, "allowed-tools").text ||
                source_shell_lines(versions_text(versions.after)).count);
    if (!before || !front_matter_field(versions.after, "permissionMode").text)
        return false;
    return text_equals(name, "tools")
               ? !after || !names_no_new_tool(before, after)
               : text_equals(name, "disallowedTools") && !names_no_new_tool(after, before);
}

static void add_changed_fields(const char *label, FileVersions versions, Changes *changes)
{
    Strings fields = json_strings(json_at(bundle_data("edits.json"), "frontMatter.fields"));
    const Strings limits = json_strings(json_at(bundle_data("edits.json"), "frontMatter.limits"));
    EACH (name, limits)
        LIST_ADD(fields, name);
    EACH (name, fields) {
        const FrontMatterField field = front_matter_field(versions.after, name);
        const char *before = front_matter_field(versions.before, name).text;
        const bool grants =
            field.text &&
            json_lists(json_at(bundle_data("edits.json"), "frontMatter.fields"), name) &&
            !(text_equals(name, "allowed-tools") && names_no_new_tool(before, field.text));
        if (!versions.after || text_equals(text_or_empty(field.text), text_or_empty(before)) ||
            !(grants || lifts_a_limit(versions, name, before, field.text)))
            continue;
        const ChangeCause cause = {{label, name, name, field.text ? field.line : 1, 1},
                                   .finding =
                                       edit_finding(false, text_format("%s in %s", name, label),
                                                    digest_text(text_or_empty(field.text)))};
        LIST_ADD(*changes, unprobed_doubt(cause, label,
                                          "This field can grant a tool or start a program, and "
                                          "sandcheck does not test it."));
    }
}

static ShellLines shell_lines_of(const Buffer *content)
{
    return source_shell_lines(versions_text(content));
}

static void add_new_shell_lines(const char *label, FileVersions versions, Changes *changes)
{
    const ShellLines before = shell_lines_of(versions.before),
                     after = shell_lines_of(versions.after);
    Table known = {0};
    EACH (line, before)
        table_set(&known, line.command, label);
    EACH (line, after) {
        const ChangeCause cause = {{label, .line = line.line, .column = 1},
                                   .finding =
                                       edit_finding(false, text_format("shell line in %s", label),
                                                    digest_text(line.command))};
        if (!table_get(&known, line.command))
            LIST_ADD(
                *changes,
                unprobed_opening(
                    cause, label,
                    text_format("A new shell line runs outside the sandbox when this is loaded: %s",
                                unprobed_excerpt(line.command)),
                    OPENS_ANY_CODE));
    }
}

static void add_commands(const char *path, const Buffer *content, bool runs_lines,
                         StartedCommands *commands)
{
    const ShellLines lines = shell_lines_of(runs_lines ? content : NULL);
    EACH (line, lines)
        LIST_ADD(*commands, (StartedCommand){line.command, "a skill", .file = path});
    const char *at = front_matter_field(content, "hooks").text;
    while (at && (at = strstr(at, "command:"))) {
        at += strlen("command:");
        const char *value = text_trim(text_slice(at, strcspn(at, "\n")));
        if (*value && strchr("\"'", *value) && value[strlen(value) - 1] == *value && value[1])
            value = text_replace(text_slice(value + 1, strlen(value) - 2), "\\\"", "\"");
        LIST_ADD(*commands, (StartedCommand){value, "a skill's hook", .file = path});
    }
}

/* The same for a file that is only renamed, and so is loaded as before. */
static const char *key_of_text(const char *path, const Buffer *content)
{
    const char *kind = strstr(path, "/.claude/") + strlen("/.claude/");
    return KEY_OF(text_slice(path, (size_t)(kind - path) + strcspn(kind, "/")),
                  text_ends(path, "/SKILL.md") ? "skill" : "", versions_text(content));
}

static Table list_gone(const Revisions *revisions, Strings paths)
{
    Table gone = {0};
    const char *error;
    FileVersions versions;
    EACH (path, paths)
        if (has_front_matter(revisions, path) && versions_may_differ(revisions, path) &&
            versions_read_listed(revisions, path, &versions, &error) && versions.before &&
            !versions.after)
            table_set(&gone, key_of_text(path, versions.before), versions.before);
    return gone;
}

bool skills_changes(const Revisions *revisions, Strings tracked, Plugins plugins,
                    const Policy *after, Changes *changes, StartedCommands *commands,
                    const char **error)
{
    const Machine *machine = revisions->snapshot->machine;
    const bool runs_lines = !policy_switch(after, "disableSkillShellExecution");
    SkillFiles files = {0};
    EACH (name, tracked)
        if (strstr(name, ".claude/") || (plugins.count && text_ends(name, ".md")))
            add_skill_file(&files, path_join(machine->git_root, name));
    const Strings walked = revisions->head ? (Strings){0} : front_matter_folders();
    EACH (name, walked) {
        add_unlisted(revisions->snapshot,
                     path_join(machine->project, text_format(".claude/%s", name)), 0, &files);
        EACH (plugin, plugins)
            add_unlisted(revisions->snapshot, path_join(plugin->root, name), 0, &files);
    }
    const Table gone = list_gone(revisions, files.paths);
    EACH (path, files.paths) {
        FileVersions versions = {0};
        const Plugin *plugin = find_plugin(plugins, path);
        if (!plugin && !has_front_matter(revisions, path))
            continue;
        if (!versions_read_listed(revisions, path, &versions, error))
            return false;
        if (!plugin && !versions.before)
            versions.before = table_get(&gone, key_of_text(path, versions.after));
        const size_t first = commands->count;
        add_commands(path, versions.after, runs_lines, commands);
        for (size_t i = first; plugin && i < commands->count; i++)
            commands->items[i].text = plugins_with_root(plugin, commands->items[i].text);
        untested_add_if_unopened(revisions, path, versions, changes);
        add_changed_fields(untested_label(revisions, path), versions, changes);
        if (runs_lines)
            add_new_shell_lines(untested_label(revisions, path), versions, changes);
    }
    return true;
}
