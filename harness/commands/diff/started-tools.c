#include <fnmatch.h>
#include <string.h>

#include "base/bundle.h"
#include "base/path.h"
#include "commands/diff/build-files.h"
#include "commands/diff/follower.h"
#include "snapshot/scripts.h"
#include "snapshot/shell-words.h"

/* The nearest file of that name at or above `folder`, or NULL. */
static const char *find_above(const Follower *follower, const char *folder, const char *name)
{
    for (; path_within(folder, follower->top); folder = path_parent(folder)) {
        if (versions_may_exist(follower->revisions, path_join(folder, name)))
            return path_join(folder, name);
        if (!folder[1])
            break;
    }
    return NULL;
}

typedef struct {
    const char *path;
    const json_t *before, *after;
} Package;

static Package read_package(Follower *follower, const char *path)
{
    const char *key = KEY_OF("package", path);
    Package *package = table_get(&follower->seen, key);
    FileVersions versions;
    if (package)
        return *package;
    table_set(&follower->seen, key, package = NEW(Package));
    if (path && follower_read(follower, path, &versions))
        *package = (Package){path, versions_parse(versions.before).root,
                             versions_parse(versions.after).root};
    return *package;
}

static bool is_from_registry(const char *source)
{
    return !source || !strpbrk(source, ":/") || text_starts(source, "catalog:");
}

static void doubt_installation(Follower *follower, const char *path, const char *dependency)
{
    follower_doubt(follower, path, "installation",
                   text_format("Outside the sandbox, %s installs the dependencies. %s is new, and "
                               "may run a script then.",
                               follower->command.starter, dependency));
}

/* Any file of a package in the checkout may be loaded. */
static void doubt_own_package(Follower *follower, const char *name)
{
    const Strings paths = follower_is_first(follower, KEY_OF("own package", name))
                              ? follower_files_matching(follower, UNKNOWN_PART "/package.json")
                              : (Strings){0};
    EACH (path, paths)
        if (text_equals(json_text(read_package(follower, path).after, "name"), name))
            follower_doubt_changed(follower, text_format("%s/", path_parent(path)), json_string(""),
                                   name);
}

/* A new release from the registry is no code of the checkout. With no `name`, all that is installed
 * counts, since a package may run a script then. */
static void compare_dependencies(Follower *follower, Package package, const char *name)
{
    const Strings fields =
        json_strings(json_at(bundle_data("edits.json"), "packages.dependencies"));
    EACH (field, fields) {
        const json_t *before = json_object_get(package.before, field), *source;
        json_t *after = json_object_get(package.after, field);
        const char *key;
        json_object_foreach (after, key, source) {
            const char *part = text_format("%s.%s", field, key);
            if (name && !text_equals(key, name) && !text_starts(text_after(name, key), "/"))
                continue;
            if (name && (!is_from_registry(json_string_value(source)) ||
                         json_object_get(package.after, "workspaces")))
                doubt_own_package(follower, key);
            if (!is_from_registry(json_string_value(source)))
                follower_compare_part(follower, package.path, part, json_text(before, key),
                                      json_string_value(source));
            else if (!name && !json_object_get(before, key))
                doubt_installation(follower, package.path, key);
        }
    }
}

void follow_dependency(Follower *follower, const char *folder, const char *name)
{
    if (follower_is_first(follower, KEY_OF("dependency", folder, name)))
        compare_dependencies(
            follower, read_package(follower, find_above(follower, folder, "package.json")), name);
}

static bool names_script(Strings words, const char *script)
{
    const char *main = text_after(script, text_starts(script, "pre") ? "pre" : "post");
    EACH (word, words) {
        const char *name = text_starts(word, "npm:") ? text_after(word, "npm:") : word;
        if (!text_equals(name, UNKNOWN_PART) &&
            (fnmatch(name, script, 0) == 0 || (main && fnmatch(name, main, 0) == 0)))
            return true;
    }
    return false;
}

static void follow_package(Follower *follower, const char *path, Strings words, bool installs)
{
    const Package package = read_package(follower, path);
    if (!package.path)
        return;
    const json_t *before = json_object_get(package.before, "scripts"),
                 *after = json_object_get(package.after, "scripts"), *value;
    json_t *both = json_object();
    json_object_update(both, (json_t *)before);
    json_object_update(both, (json_t *)after);
    const char *name, *folder = path_parent(path);
    json_object_foreach (both, name, value) {
        if (!names_script(words, name) ||
            !follower_is_first(follower, KEY_OF("script", path, name)))
            continue;
        follower_compare_part(follower, path, text_format("scripts.%s", name),
                              json_text(before, name), json_text(after, name));
        if (json_text(after, name))
            follow_text(follower, json_text(after, name), (Strings){&folder, 1, NULL}, NULL);
    }
    if (installs)
        compare_dependencies(follower, package, NULL);
}

static bool has_any(Strings words, const json_t *patterns)
{
    EACH (word, words)
        if (json_lists_pattern_for(patterns, word))
            return true;
    return false;
}

static Strings values_of(const json_t *options, Strings arguments)
{
    Strings values = {0};
    const char *before = "";
    EACH (word, arguments) {
        const size_t length = strcspn(word, "=");
        if (json_lists(options, before))
            LIST_ADD(values, word);
        else if (word[length] && json_lists(options, text_slice(word, length)))
            LIST_ADD(values, word + length + 1);
        before = word;
    }
    return values;
}

static void follow_package_manager(Follower *follower, const json_t *tool, Strings arguments,
                                   Strings folders)
{
    const json_t *known = json_object_get(bundle_data("edits.json"), "packages");
    const char *verb = "install";
    for (size_t i = arguments.count; i-- > 0;)
        verb = *arguments.items[i] == '-' ? verb : arguments.items[i];
    const bool installs = json_lists(json_object_get(known, "installing"), verb) &&
                          !strings_have(arguments, "--ignore-scripts") &&
                          !strings_have(arguments, "--version");
    const bool is_for_all = json_flag(tool, "isForAllPackages") ||
                            has_any(arguments, json_object_get(known, "forAllPackages"));
    const Strings lifecycle = json_strings(json_object_get(known, "runByInstalling"));
    EACH (name, lifecycle)
        if (installs)
            LIST_ADD(arguments, name);
    if (text_equals(verb, "t"))
        LIST_ADD(arguments, "test");
    Strings packages =
        is_for_all ? follower_files_matching(follower, UNKNOWN_PART "/package.json") : (Strings){0};
    EACH (folder, folders)
        LIST_ADD(packages, find_above(follower, folder, "package.json"));
    EACH (path, packages)
        follow_package(follower, path, arguments, installs);
}

typedef struct {
    Strings paths;
    Buffer before, after;
} Makefiles;

/* An included file counts as a part of the first one. */
static void add_makefile(Follower *follower, const char *path, Makefiles *all)
{
    FileVersions versions;
    if (strings_have(all->paths, path) || !follower_read(follower, path, &versions))
        return;
    LIST_ADD(all->paths, path);
    buffer_format(&all->before, "%s\n", versions_text(versions.before));
    buffer_format(&all->after, "%s\n", versions_text(versions.after));
    const Strings includes = makefile_includes(versions_text(versions.after));
    EACH (included, includes) {
        const Strings files = follower_files_matching(
            follower, strchr(included, '$')
                          ? UNKNOWN_PART ".mk"
                          : path_join(path_parent(all->paths.items[0]), included));
        EACH (file, files)
            add_makefile(follower, file, all);
    }
}

static void follow_rules(Follower *follower, const char *path, const char *folder, Strings targets)
{
    Makefiles all = {0};
    if (follower_is_first(follower, KEY_OF("rules", path, text_join(targets, " "))))
        add_makefile(follower, path, &all);
    if (!all.paths.count)
        return;
    const UsedRules used = makefile_used_rules(buffer_text(&all.after), targets);
    const char *before = makefile_used_rules(buffer_text(&all.before), targets).text;
    const char *first_new = versions_new_lines(before, used.text).first;
    FileVersions versions;
    EACH (file, all.paths)
        if (first_new && follower_read(follower, file, &versions) &&
            text_contains(versions_text(versions.after), first_new))
            path = file;
    follower_compare_part(follower, path, targets.count ? targets.items[0] : "its rules",
                          *text_trim(before) ? before : NULL,
                          *text_trim(used.text) ? used.text : NULL);
    follow_text(follower, used.commands, (Strings){&folder, 1, NULL}, NULL);
}

static void follow_values(Follower *follower, const char *path, const char *text,
                          const json_t *keys)
{
    const char *folder = path_parent(path);
    const Strings values = keys ? config_values(text, keys) : (Strings){0};
    EACH (value, values)
        follow_text(follower, value, (Strings){&folder, 1, NULL}, NULL);
}

/* With `is_code` all of the file counts, and otherwise only what stands under `keys`. */
static void follow_config(Follower *follower, const char *path, const json_t *keys, bool is_code,
                          Strings folders)
{
    FileVersions versions;
    if (path && is_code)
        follow_file(follower, path, folders, true);
    if (!path || !keys || !follower_is_first(follower, KEY_OF("config", path, json_show(keys))) ||
        !follower_read(follower, path, &versions))
        return;
    const Strings after = config_values(versions_text(versions.after), keys);
    if (!is_code && after.count)
        follower_compare_part(follower, path, text_join(json_strings(keys), " or "),
                              text_join(config_values(versions_text(versions.before), keys), "\n"),
                              text_join(after, "\n"));
    follow_values(follower, path, versions_text(versions.after), keys);
}

static void follow_field(Follower *follower, const json_t *tool, const char *folder)
{
    const char *field = json_text(tool, "field");
    const Package package = read_package(follower, find_above(follower, folder, "package.json"));
    const json_t *is = json_at(package.after, field);
    if (!is || !follower_is_first(follower, KEY_OF("field", package.path, field)))
        return;
    if (!json_equal(is, json_at(package.before, field)))
        follower_compare_part(follower, package.path, field, NULL, json_show(is));
    follow_values(follower, package.path,
                  json_show(json_is_array(is) ? json_pack("{sO}", "list", is) : is),
                  json_pack("[s]", "*"));
}

static const char *requirement_name(const char *requirement)
{
    return text_slice(requirement, strspn(requirement, SHELL_NAME_LETTERS "-."));
}

/* `uv run` installs what the project requires, unless it runs a script that has its own list. */
static void compare_requirements(Follower *follower, Strings arguments, const char *folder)
{
    const char *path = find_above(follower, folder, "pyproject.toml");
    FileVersions versions;
    if (has_any(arguments, json_pack("[ss]", "*.py", "--no-[sp]*")) || !path ||
        !follower_read(follower, path, &versions))
        return;
    const json_t *keys = json_pack("[ss]", "dependencies", "dev");
    const Strings before = config_values(versions_text(versions.before), keys),
                  after = config_values(versions_text(versions.after), keys);
    Table known = {0};
    EACH (requirement, before)
        table_set(&known, requirement_name(requirement), requirement);
    EACH (requirement, after)
        if (!table_get(&known, requirement_name(requirement)))
            doubt_installation(follower, path, requirement_name(requirement));
}

/* "app.main:run", written out or under its name in pyproject.toml. */
static void follow_entry_points(Follower *follower, Strings words, Strings folders)
{
    const json_t *names = json_from_strings(words);
    FileVersions versions;
    EACH (folder, folders) {
        const char *path = find_above(follower, folder, "pyproject.toml");
        const Strings values = path && follower_read(follower, path, &versions)
                                   ? config_values(versions_text(versions.after), names)
                                   : (Strings){0};
        EACH (value, values)
            if (value[strspn(value, SHELL_NAME_LETTERS ".")] == ':') {
                LIST_ADD(words, value);
                if (!text_contains(versions_text(versions.before), value))
                    follower_compare_part(follower, path, "scripts", NULL, value);
            }
    }
    EACH (word, words)
        if (word[strspn(word, SHELL_NAME_LETTERS ".")] == ':')
            follow_python_module(follower, text_slice(word, strcspn(word, ":")), folders);
}

static void follow_known_tool(Follower *follower, const json_t *tool, const char *program,
                              Strings arguments, Strings folders)
{
    const json_t *verbs = json_object_get(tool, "verbs"), *keys = json_object_get(tool, "keys");
    if (verbs && !has_any(arguments, verbs))
        return;
    const Strings places = values_of(json_object_get(tool, "folderOptions"), arguments),
                  files = values_of(json_object_get(tool, "fileOptions"), arguments);
    EACH (place, places)
        LIST_ADD(folders, path_join(folders.items[0], place));
    Strings targets = {0};
    EACH (word, arguments)
        if (*word != '-' && !strchr(word, '=') && !strings_have(places, word) &&
            !strings_have(files, word))
            LIST_ADD(targets, word);
    const Strings loaded = json_strings(json_object_get(tool, "loads")),
                  configs = json_strings(json_object_get(tool, "configs")),
                  rules = files.count ? files : json_strings(json_object_get(tool, "rules"));
    EACH (folder, folders) {
        EACH (name, loaded)
            follow_config(follower, find_above(follower, folder, name), keys, true, folders);
        EACH (name, configs)
            follow_config(follower, find_above(follower, folder, name), keys, false, folders);
        EACH (name, rules)
            follow_rules(follower, path_join(folder, name), folder, targets);
        if (json_text(tool, "field"))
            follow_field(follower, tool, folder);
        if (json_flag(tool, "installsRequirements"))
            compare_requirements(follower, arguments, folder);
    }
    if (json_flag(tool, "runsPackageScripts"))
        follow_package_manager(follower, tool, arguments, folders);
    if (json_flag(tool, "runsEntryPoints"))
        follow_entry_points(follower, targets, folders);
    follower_doubt_changed(follower, "", json_object_get(tool, "mayRun"), program);
}

static JsonItems records_of(const char *program)
{
    const JsonItems tools = json_items(json_object_get(bundle_data("edits.json"), "tools"));
    JsonItems records = {0};
    EACH (tool, tools)
        if (json_lists_pattern_for(json_object_get(tool, "programs"), program))
            LIST_ADD(records, tool);
    return records;
}

bool tool_is_known(const char *program)
{
    return records_of(program).count;
}

void follow_tool(Follower *follower, const char *program, Strings arguments, Strings folders)
{
    const JsonItems records = records_of(program);
    EACH (tool, records)
        follow_known_tool(follower, tool, program, arguments, folders);
    EACH (folder, folders)
        follow_dependency(follower, folder, program);
}
