#include "catalogue/outside-code.h"

#include <string.h>
#include <unistd.h>

#include "base/bundle.h"
#include "base/path.h"
#include "catalogue/catalogue.h"
#include "snapshot/programs.h"
#include "snapshot/scripts.h"
#include "snapshot/startup.h"

enum { LARGEST_HOOK = 64 << 10 };

static const CodeFinding path_finding = {
    "Commands can put a program into these folders on your PATH, and it later runs outside the "
    "sandbox.",
    .fix = "Narrow allowWrite, add each to sandbox.filesystem.denyWrite, or take it off PATH."};
static const CodeFinding startup_finding = {
    "Commands can change these start-up files, which later run outside the sandbox.",
    .fix = "Narrow allowWrite, or add each to sandbox.filesystem.denyWrite."};

Strings outside_code_protected(const Machine *machine, bool always_named)
{
    const json_t *lists =
        json_object_get(bundle_data("outside-code.json"), "protectedFromCommands");
    const Strings places =
        json_strings(json_object_get(lists, always_named ? "alwaysNamed" : "others"));
    Strings paths = {0};
    EACH (place, places) {
        const char *in_config = text_after(place, "{config}/");
        const char *path =
            in_config ? path_join(machine->config, in_config) : machine_expand(machine, place);
        LIST_ADD(paths, text_format("%s%s", path, text_ends(place, "/") ? "/" : ""));
    }
    return paths;
}

Strings outside_code_links_in(const Snapshot *snapshot, const char *folder)
{
    Strings links = {0};
    /* The system's folders hold thousands of links, and none of the user's. */
    const bool is_roots = snapshot_target(snapshot, folder)->owner == 0 &&
                          !path_within(folder, snapshot->machine->home);
    if (is_roots || !snapshot_allows(snapshot, folder, W_OK))
        return links;
    const Listing *listing = snapshot_listing(snapshot, folder, NULL);
    EACH (name, *listing)
        if (name.kind == FILE_LINK)
            LIST_ADD(links, path_join(folder, name.name));
    return links;
}

bool outside_code_add(CodeWalk *walk, const char *path, CodeFinding finding)
{
    return walk->visit(walk, path_join("/", path), text_ends(path, "/"), finding);
}

const Finding *catalogue_file_unread(const Machine *machine, const char *path, const char *why,
                                     const char *risk)
{
    const char *shown = machine_abbreviate(machine, path);
    return finding_create((Finding){
        KIND_FILE_UNREAD, shown,
        .message = text_format("sandcheck did not open %s, because %s. %s", shown, why, risk)});
}

void outside_code_add_if_unread(CodeWalk *walk, const char *path)
{
    const char *why = snapshot_why_unread(walk->snapshot, path);
    if (why)
        LIST_ADD(*walk->exposures,
                 catalogue_file_unread(walk->policy->settings->machine, path, why,
                                       "It may name programs that run outside the sandbox."));
}

const char *outside_code_add_called(CodeWalk *walk, const char *hook, const char *folder,
                                    CodeFinding finding)
{
    const Snapshot *snapshot = walk->snapshot;
    const Buffer content = snapshot_read(snapshot, hook, LARGEST_HOOK);
    /* A larger one is a compiled program. */
    if (!content.length && snapshot_target(snapshot, hook)->size <= LARGEST_HOOK)
        outside_code_add_if_unread(walk, hook);
    const char *text = buffer_text(&content);
    const char *first_line = text_slice(text, strcspn(text, "\n"));
    if (text_starts(text, "#!") && !text_contains(first_line, "sh"))
        return text;
    const Strings scripts = scripts_of_command(snapshot, text, folder);
    EACH (script, scripts)
        if (snapshot_target(snapshot, script)->kind == FILE_REGULAR)
            outside_code_add(walk, script, finding);
    return text;
}

static void add_path(CodeWalk *walk, const char *path)
{
    Strings folders = text_split(path, ':');
    /* An empty place in the list stands for the current folder. */
    if (text_contains(text_format(":%s:", path), "::"))
        LIST_ADD(folders, ".");
    EACH (folder, folders)
        if (!text_contains(folder, "$"))
            outside_code_add(
                walk, text_format("%s/", machine_expand(walk->policy->settings->machine, folder)),
                path_finding);
}

static bool is_installed(const CodeWalk *walk, const json_t *group)
{
    const char *program = json_text(group, "program");
    /* A project's wrapper, such as gradlew, runs a program that is not on PATH. */
    const char *trace = json_text(group, "leaves");
    if (trace &&
        layout_look(walk->layout, machine_expand(walk->policy->settings->machine, trace))->real)
        return true;
    return !program || programs_find(walk->snapshot, program,
                                     machine_variable(walk->policy->settings->machine, "PATH"));
}

/* If none of a program's files can be changed, one that is missing may still be created. */
static void add_group(CodeWalk *walk, const json_t *group)
{
    const Strings known = json_strings(json_object_get(group, "at"));
    Strings missing = {0};
    bool is_used = false, is_open = false;
    EACH (place, known) {
        const Strings paths = places_find(walk->places, place);
        EACH (path, paths) {
            const char *shaped = text_format("%s%s", path, text_ends(place, "/") ? "/" : "");
            const bool is_present = layout_look(walk->layout, path)->real;
            is_used |= is_present;
            if (is_present)
                is_open |= outside_code_add(walk, shaped, startup_finding);
            else
                LIST_ADD(missing, shaped);
        }
    }
    if (json_flag(group, "onlyIfPresent") || !(is_used || is_installed(walk, group)))
        return;
    for (size_t i = 0; i < missing.count && !is_open; i++)
        is_open = outside_code_add(walk, missing.items[i], startup_finding);
}

/* What the user's shell, editor and services run: folders on PATH, and start-up files. */
static void add_startup(CodeWalk *walk)
{
    EACH (variable, walk->places->variables)
        if (text_equals(variable.name, "PATH"))
            add_path(walk, variable.value);
    const JsonItems groups = json_items(json_object_get(walk->known, "startUp"));
    EACH (group, groups)
        if (platform_release_matches(walk->policy->settings->platform_release, group))
            add_group(walk, group);
    const StartupFiles files = startup_all_files(walk->snapshot, walk->policy);
    EACH (file, files)
        EACH (source, file->sources)
            outside_code_add(walk, source->path, startup_finding);
}

void outside_code_walk(CodeWalk *walk)
{
    walk->places = places_of_settings(walk->snapshot, walk->policy->settings);
    walk->known = bundle_data("outside-code.json");
    outside_code_add_named_programs(walk);
    outside_code_add_git(walk);
    add_startup(walk);
}
