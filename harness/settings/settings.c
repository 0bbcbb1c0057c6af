/* Looking entries up, and what every reader of one needs to know. */
#include <string.h>

#include "base/path.h"
#include "settings/settings.h"

static bool counts(const Entry *entry, Reading reading)
{
    return (!entry->ignored || entry->still_binds) && (!entry->mended || reading == AS_MEANT);
}

Entries settings_list(const Settings *settings, const char *name, Reading reading)
{
    Entries counting = {0};
    const Entries *named = table_get(&settings->by_name, name);
    LIST_RESERVE(counting, named ? named->count : 0);
    for (size_t i = 0; named && i < named->count; i++)
        if (counts(named->items[i], reading))
            LIST_ADD(counting, named->items[i]);
    return counting;
}

const Entry *settings_value(const Settings *settings, const char *name, Reading reading)
{
    const Entries *named = table_get(&settings->by_name, name);
    for (size_t i = named ? named->count : 0; i-- > 0;)
        if (counts(named->items[i], reading))
            return named->items[i];
    return NULL;
}

const Entry *settings_switch(const Settings *settings, const char *name, Reading reading)
{
    const Entry *entry = settings_value(settings, name, reading);
    return entry && json_is_true(entry->value) ? entry : NULL;
}

void settings_add_entry(Settings *settings, Entry entry)
{
    Entry *kept = NEW(Entry);
    *kept = entry;
    LIST_ADD(settings->entries, kept);
    Entries *named = table_get(&settings->by_name, entry.name);
    if (!named)
        table_set(&settings->by_name, entry.name, named = NEW(Entries));
    LIST_ADD(*named, kept);
    if (entry.mended)
        LIST_ADD(entry.mended->meant, kept);
}

Finding *problem_create(FindingKind kind, const Entry *entry, const char *message, const char *fix)
{
    Finding *problem = finding_create((Finding){kind, .message = message, .fix = fix});
    if (entry) {
        problem->file = entry->file;
        problem->key = entry->key;
        problem->text = entry->text;
        problem->line = entry->line;
        problem->column = entry->column;
    }
    problem->fails = kind == KIND_OFF || kind == KIND_CANNOT_START || kind == KIND_DROPPED;
    return problem;
}

Finding *settings_add_problem(Settings *settings, FindingKind kind, const Entry *entry,
                              const char *message, const char *fix)
{
    Finding *problem = problem_create(kind, entry, message, fix);
    LIST_ADD(settings->problems, problem);
    return problem;
}

const char *entry_place(const Entry *entry)
{
    return entry->file ? text_format("%s in %s", entry->key, entry->file->label) : entry->key;
}

bool entry_is_from_project(const Entry *entry)
{
    return entry->file &&
           (entry->file->scope == SCOPE_PROJECT || entry->file->scope == SCOPE_LOCAL);
}

const char *entry_anchor(const Entry *entry, const Machine *machine)
{
    const SettingsFile *file = entry->file;
    if (file && file->scope == SCOPE_USER)
        return machine->config;
    if (file && file->scope == SCOPE_FLAG)
        return path_parent(settings_file_place(file, machine));
    return machine->project;
}

RuleText rule_text_parse(const char *text)
{
    const char *open = strchr(text, '(');
    if (!open || !text_ends(text, ")"))
        return (RuleText){text, NULL};
    const char *content = text_slice(open + 1, strlen(open) - 2);
    content = text_replace(text_replace(content, "\\(", "("), "\\)", ")");
    const char *tool = text_slice(text, (size_t)(open - text));
    bool takes_path = text_equals(tool, "Read") || text_equals(tool, "Edit");
    bool bare = !*content || (text_equals(content, "*") && !takes_path);
    return (RuleText){tool, bare ? NULL : content};
}

bool settings_trim_rules_for_commands(const Settings *settings)
{
    return platform_release_matches(settings->platform_release,
                                    json_object_get(settings->defaults, "rulesTrimmedForCommands"));
}

const char *settings_file_place(const SettingsFile *file, const Machine *machine)
{
    return file->path ? file->path : path_join(path_parent(machine->temp), "inline-settings.json");
}

const char *entry_mention(const Entry *entry)
{
    return entry->file ? text_format("%s in %s", entry->text, entry->file->label) : entry->text;
}
