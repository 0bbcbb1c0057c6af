#include "commands/history/printed-files.h"

#include <string.h>

#include "base/bundle.h"
#include "base/path.h"
#include "settings/secret-kinds.h"
#include "snapshot/places.h"
#include "snapshot/scripts.h"
#include "snapshot/shell-commands.h"
#include "snapshot/shell-words.h"

enum { DEEPEST_QUOTING = 3 };

typedef struct {
    const Snapshot *snapshot;
    const char *folder;
    Strings sourced; /* they count once a variable is printed */
    Strings looped;  /* the words of the last "for" */
    int depth;
    PrintedFiles files;
} PrintFinder;

static void read_text(PrintFinder *finder, const char *text);

static bool is_listed(const char *list, const char *name)
{
    return json_lists_pattern_for(json_object_get(bundle_data("why.json"), list), name);
}

static const char *path_of_word(const PrintFinder *finder, const char *word)
{
    static const char *const variables[][2] = {
        {"${HOME}", "~"}, {"$HOME", "~"}, {"${PWD}", "."}, {"$PWD", "."}};
    for (size_t i = 0; strchr(word, '$') && i < COUNT(variables); i++)
        word = text_replace(word, variables[i][0], variables[i][1]);
    return machine_expand_from(finder->snapshot->machine, finder->folder, word);
}

static void add_word(PrintFinder *finder, const char *word, bool is_certain)
{
    const char *path = path_of_word(finder, word);
    const Strings paths =
        strpbrk(word, "*?[")
            ? places_find_below(finder->snapshot, path_parent(path), path_name(path))
            : (Strings){&path, 1, NULL};
    /* To a shell, "*" is no name that starts with a dot. */
    EACH (found, paths)
        if (*path_name(found) != '.' || *path_name(path) == '.')
            LIST_ADD(finder->files,
                     (PrintedFile){found, is_certain && found == path && !strchr(path, '$')});
}

static void read_printer(PrintFinder *finder, Strings words, Strings files, bool searches)
{
    bool awaits_pattern = searches;
    for (size_t i = 1; i < words.count; i++) {
        const char *word = words.items[i];
        if (searches && (is_listed("silentSearches", word) ||
                         (text_equals(words.items[0], "sed") && text_starts(word, "-i"))))
            return;
        if (!awaits_pattern)
            LIST_ADD(files, word);
        awaits_pattern &= word[0] == '-';
    }
    EACH (word, files) {
        add_word(finder, word, !finder->depth);
        for (size_t i = 0; *word == '$' && !strchr(word, '/') && i < finder->looped.count; i++)
            add_word(finder, finder->looped.items[i], false);
    }
}

/* A program on the command line that opens a file by its name, and prints. */
static void read_code(PrintFinder *finder, const char *code)
{
    const Strings texts = is_listed("printingCode", code)
                              ? text_split(text_replace(code, "\"", "'"), '\'')
                              : (Strings){0};
    for (size_t i = 1; i < texts.count; i++)
        if (is_listed("openingCode", texts.items[i - 1]))
            add_word(finder, texts.items[i], false);
}

static bool prints_secret_variable(Strings words)
{
    const char *text = text_join(words, " ");
    if (is_listed("printingVariables", text))
        return true;
    const bool prints = text_starts(text, "echo ") || text_starts(text, "print");
    const Strings parts = prints ? text_split(text_replace(text, " ", "$"), '$') : (Strings){0};
    EACH (part, parts) {
        const char *name = part + (*part == '{');
        name = text_slice(name, strspn(name, SHELL_NAME_LETTERS));
        if (secret_kinds_match_variable(secret_kinds_load(), name) &&
            (text_starts(text, "printenv") || text_contains(text, text_format("$%s", part))))
            return true;
    }
    return false;
}

static Strings without_wrappers(Strings words)
{
    for (bool is_wrapped = false; words.count > 1; words.items++, words.count--) {
        const char *word = words.items[0];
        if (is_listed("wrappers", path_name(word)))
            is_wrapped = true;
        else if (!strchr(word, '=') && !(is_wrapped && strchr("-0123456789", *word)))
            break;
    }
    return (Strings){words.items, words.count, NULL};
}

static void read_command(PrintFinder *finder, Strings typed, Strings inputs)
{
    const Strings words = without_wrappers(typed);
    const char *program = words.count ? path_name(words.items[0]) : "";
    const char *last = words.count > 1 ? words.items[words.count - 1] : NULL;
    if (text_equals(program, "cd")) {
        finder->folder = path_of_word(finder, last ? last : "~");
    } else if (text_equals(program, "for") && words.count > 3) {
        finder->looped = (Strings){words.items + 3, words.count - 3, NULL};
    } else if (last && (text_equals(program, "source") || text_equals(words.items[0], "."))) {
        LIST_ADD(finder->sourced, path_of_word(finder, words.items[1]));
    } else if (is_listed("fileSearchers", program) || is_listed("fileReaders", program)) {
        read_printer(finder, words, inputs, is_listed("fileSearchers", program));
    } else if (last && scripts_lists_program("interpreters", program) &&
               *words.items[words.count - 2] == '-') {
        (text_ends(program, "sh") ? read_text : read_code)(finder, last);
    } else if (finder->sourced.count && prints_secret_variable(words)) {
        EACH (path, finder->sourced)
            add_word(finder, path, false);
    }
}

static bool is_only_counted(Strings next)
{
    return next.count && is_listed("counters", path_name(next.items[0]));
}

/* This reader sees into loops, but not where the output goes. */
static bool can_read_text(const char *text)
{
    return !strchr(text_replace(text, "2>", ""), '>');
}

static void read_text(PrintFinder *finder, const char *text)
{
    if (finder->depth == DEEPEST_QUOTING || !can_read_text(text))
        return;
    const ShellCommands commands = shell_commands_parse(text).commands;
    Table counted = {0};
    EACH (command, commands)
        if (is_only_counted(command->words))
            table_set(&counted, table_address_key(command->piped), command);
    finder->depth++;
    EACH (command, commands)
        if (!table_get(&counted, table_address_key(command)))
            read_command(finder, command->words, command->input);
    finder->depth--;
}

PrintedFiles printed_files_find(const Snapshot *snapshot, const char *folder, const char *command,
                                CommandLine line)
{
    PrintFinder finder = {snapshot, .folder = folder};
    if (text_contains(command, "for ") && can_read_text(command)) {
        read_text(&finder, command);
        return finder.files;
    }
    for (size_t i = 0; i < line.parts.count; i++) {
        const SimpleCommand *part = &line.parts.items[i];
        const Strings next = i + 1 < line.parts.count ? part[1].words : (Strings){0};
        const bool is_counted =
            is_only_counted(next) && text_contains(command, text_format("| %s", part[1].text));
        if (!part->outputs.count && !is_counted)
            read_command(&finder, part->words, part->inputs);
    }
    return finder.files;
}
