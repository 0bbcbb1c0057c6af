#include "snapshot/scripts.h"

#include <string.h>
#include <sys/stat.h>

#include "base/bundle.h"
#include "base/json.h"
#include "base/path.h"
#include "snapshot/shell-commands.h"
#include "snapshot/shell-words.h"

enum { MOST_WORDS = 20000, MOST_FOLDERS = 32, MOST_VALUES = 16, DEEPEST_QUOTING = 3 };

typedef struct {
    const Snapshot *snapshot;
    const json_t *known; /* "scripts" of suites/outside-code.json */
    bool keeps_missing;
    size_t words;
    Table values;            /* as shell_words_expand() takes them */
    Strings program_folders; /* that the text adds to PATH */
    Table listed;            /* the scripts and patterns that were found */
    NamedCode found;
} ScriptFinder;

static void read_commands(ScriptFinder *finder, const char *text, int depth);

static bool is_listed(const ScriptFinder *finder, const char *list, const char *word)
{
    return word && json_lists(json_object_get(finder->known, list), word);
}

bool scripts_lists_program(const char *list, const char *program)
{
    return json_lists(json_object_get(json_at(bundle_data("outside-code.json"), "scripts"), list),
                      path_name(program));
}

bool scripts_has_ending(const char *name)
{
    const char *ending = strrchr(name, '.');
    return ending &&
           json_lists(json_at(bundle_data("outside-code.json"), "scripts.endings"), ending);
}

static void add_once(Strings *list, const char *text)
{
    if (!strings_have(*list, text))
        LIST_ADD(*list, text);
}

static void add_found(ScriptFinder *finder, Strings *list, const char *path)
{
    if (!table_get(&finder->listed, path))
        LIST_ADD(*list, path);
    table_set(&finder->listed, path, path);
}

static void define(ScriptFinder *finder, const char *name, Strings more)
{
    Strings *values = table_get(&finder->values, name);
    if (!values)
        table_set(&finder->values, name, values = NEW(Strings));
    EACH (value, more)
        if (values->count < MOST_VALUES)
            add_once(values, value);
}

static Strings expand(const ScriptFinder *finder, const char *word)
{
    return shell_words_expand_or(&finder->values, word, UNKNOWN_PART);
}

/* Whether `word` names a file that is there. With `may_be_missing`, it counts in any case. */
static bool add_script(ScriptFinder *finder, const char *word, bool may_be_missing)
{
    bool is_present = false;
    EACH (folder, finder->found.folders) {
        const char *path = machine_expand_from(finder->snapshot->machine, folder, word);
        const FileKind kind = snapshot_target(finder->snapshot, path)->kind;
        is_present |= kind == FILE_REGULAR;
        if (kind == FILE_REGULAR || ((may_be_missing || finder->keeps_missing) &&
                                     kind == FILE_MISSING && !strpbrk(word, "\n*?:")))
            add_found(finder, &finder->found.scripts, path);
    }
    return is_present;
}

static void add_pattern(ScriptFinder *finder, const char *word)
{
    EACH (folder, finder->found.folders)
        add_found(finder, &finder->found.patterns,
                  text_starts(word, UNKNOWN_PART)
                      ? word
                      : machine_expand_from(finder->snapshot->machine, folder, word));
}

/* A variable from outside is no file of the project. */
static void read_program(ScriptFinder *finder, const char *typed, const char *word)
{
    const char *reads = json_text(json_object_get(finder->known, "runners"), word);
    const char *name = typed + strspn(typed, "${");
    if (reads && !finder->keeps_missing)
        add_script(finder, reads, false);
    else if (!strchr(word, '*') && strchr(word, '/'))
        add_script(finder, word, true);
    else if (strchr(word, '*') && strchr(typed, '$') &&
             (strchr(word, '/') ||
              table_get_part(&finder->values, name, strspn(name, SHELL_NAME_LETTERS))))
        add_pattern(finder, word);
    EACH (folder, finder->program_folders)
        if (!strpbrk(word, "/*"))
            add_script(finder, text_format("%s/%s", folder, word), false);
}

static bool is_executable(const ScriptFinder *finder, const char *word)
{
    const char *path =
        machine_expand_from(finder->snapshot->machine, finder->found.folders.items[0], word);
    return strchr(word, '/') && snapshot_target(finder->snapshot, path)->mode & S_IXUSR;
}

/* `before` is the word that says what this one is: the program, or an interpreter after it. */
static void read_argument(ScriptFinder *finder, const char *before, const char *word, int depth)
{
    const bool is_interpreted = is_listed(finder, "interpreters", path_name(before));
    if (strchr(word, '*') && !strpbrk(word, " \n")) {
        if (is_interpreted || (scripts_has_ending(word) && !strchr(path_name(word), '*')))
            add_pattern(finder, word);
    } else if ((is_interpreted || scripts_has_ending(word) || is_executable(finder, word)) &&
               add_script(finder, word, false)) {
        return;
    } else if (is_listed(finder, "packageRunners", before)) {
        add_script(finder, text_format("node_modules/.bin/%s", word), false);
    } else if (is_interpreted && depth < DEEPEST_QUOTING) {
        read_commands(finder, word, depth + 1);
    }
}

static void change_folder(ScriptFinder *finder, const char *word)
{
    const Strings targets = expand(finder, word), folders = finder->found.folders;
    EACH (target, targets)
        EACH (folder, folders) {
            const char *path = machine_expand_from(finder->snapshot->machine, folder, target);
            if (!strchr(target, '*') && finder->found.folders.count < MOST_FOLDERS &&
                (folder == folders.items[0] ||
                 snapshot_target(finder->snapshot, path)->kind == FILE_FOLDER))
                add_once(&finder->found.folders, path);
        }
}

/* False for a command that only tests something, or sets a variable or the folder. */
static bool starts_something(ScriptFinder *finder, Strings words)
{
    const char *program = words.items[0];
    if (text_equals(program, "for")) {
        for (size_t i = 3; i < words.count; i++)
            define(finder, words.items[1], expand(finder, words.items[i]));
    } else if (text_equals(program, "read")) {
        define(finder, words.items[words.count - 1], text_split(UNKNOWN_PART, ' '));
    } else if (text_equals(program, "cd") || text_equals(program, "pushd")) {
        change_folder(finder, words.items[words.count - 1]);
    } else {
        /* "-v" is what is left of `command -v`. */
        return !text_equals(program, "test") && !text_equals(program, "-v");
    }
    return false;
}

static void read_command(ScriptFinder *finder, Strings words, int depth)
{
    Strings call = {0};
    const char *before = NULL, *previous = NULL;
    if (!words.count || !starts_something(finder, words))
        return;
    EACH (typed, words) {
        /* The value of an option is a word too. */
        const char *value = *typed == '-' && strchr(typed, '=') ? strchr(typed, '=') + 1 : typed;
        const Strings choices = expand(finder, value);
        LIST_ADD(call, choices.count && value == typed ? choices.items[0] : typed);
        const char *word = choices.count ? choices.items[0] : value;
        if (is_listed(finder, "folderOptions",
                      value != typed ? text_slice(typed, strcspn(typed, "=")) : previous))
            change_folder(finder, value);
        previous = typed;
        EACH (choice, choices)
            if (!before)
                read_program(finder, typed, choice);
            else if (*choice != '-')
                read_argument(finder, before, choice, depth);
        /* git runs none of its arguments, but its verb says which hooks it runs. */
        if (text_equals(word, "git") && call.count < words.count)
            LIST_ADD(call, words.items[call.count]);
        if (is_listed(finder, "readers", path_name(word)) ||
            (is_listed(finder, "checkingOptions", word) && before &&
             is_listed(finder, "interpreters", path_name(before))))
            break;
        if (!before || *word != '-' || is_listed(finder, "interpreters", word))
            before = word;
    }
    LIST_ADD(finder->found.calls, call);
}

static void assign(ScriptFinder *finder, const char *name, const char *word)
{
    const Strings values = expand(finder, word);
    define(finder, name, values);
    const bool finds_programs = text_equals(name, "PATH");
    if (!values.count || !(finds_programs || is_listed(finder, "modulePaths", name)))
        return;
    const Strings folders = text_split(values.items[0], ':');
    EACH (folder, folders)
        if (!finds_programs)
            change_folder(finder, folder);
        else if (!strchr(folder, '*') && finder->program_folders.count < MOST_FOLDERS)
            add_once(&finder->program_folders, folder);
}

/* A variable in the program's place may hold arguments too. */
static Strings words_of_program(const ScriptFinder *finder, const char *word)
{
    const char *name = word + strspn(word, "${(");
    const size_t length = strspn(name, SHELL_NAME_LETTERS);
    const Strings *values = *word == '$' && !name[length + strspn(name + length, "})")]
                                ? table_get_part(&finder->values, name, length)
                                : NULL;
    Strings words = {0};
    if (values && values->count == 1 && !strchr(values->items[0], '*') &&
        !path_within(values->items[0], finder->snapshot->machine->project))
        words = text_split(values->items[0], ' ');
    if (!words.count)
        LIST_ADD(words, word);
    return words;
}

/* Its words from the program on. Assignments before that take effect. */
static Strings words_from_program(ScriptFinder *finder, const ShellCommand *command)
{
    Strings words = {0};
    EACH (word, command->words) {
        const size_t name = strspn(word, SHELL_NAME_LETTERS);
        if (words.count)
            LIST_ADD(words, word);
        else if (name && word[name] == '=')
            assign(finder, text_slice(word, name), word + name + 1);
        else if (!is_listed(finder, "wrappers", word))
            words = words_of_program(finder, word);
    }
    return words;
}

/* An interpreter that is given no file runs its input. */
static Strings with_input(const ScriptFinder *finder, const ShellCommand *command, Strings words)
{
    bool has_operand = false;
    for (size_t i = 1; i < words.count; i++)
        has_operand |= *words.items[i] != '-';
    EACH (input, command->input)
        LIST_ADD(words, input);
    if (!has_operand && command->here_string)
        LIST_ADD(words, command->here_string);
    const ShellCommand *piped = has_operand ? NULL : command->piped;
    if (!piped || !piped->words.count || !is_listed(finder, "printers", piped->words.items[0]))
        return words;
    for (size_t i = 1; i < piped->words.count; i++)
        LIST_ADD(words, piped->words.items[i]);
    EACH (input, piped->input)
        LIST_ADD(words, input);
    return words;
}

static void read_list(ScriptFinder *finder, ShellCommands commands, int depth)
{
    EACH (command, commands) {
        if ((finder->words += command->words.count) > MOST_WORDS)
            return;
        /* A `cd` there does not last, and its purpose is mostly to name the script's own folder. */
        const Strings folders = finder->found.folders;
        EACH (inner, command->substitutions) {
            read_list(finder, inner, depth);
            finder->found.folders = folders;
        }
        Strings words = words_from_program(finder, command);
        if (words.count && is_listed(finder, "interpreters", path_name(words.items[0])))
            words = with_input(finder, command, words);
        read_command(finder, words, depth);
    }
}

static void read_commands(ScriptFinder *finder, const char *text, int depth)
{
    const ShellScript script = shell_commands_parse(text);
    read_list(finder, script.commands, depth);
    /* What an interpreter is given may be in another language. */
    if (script.is_partial && !depth)
        add_pattern(finder, UNKNOWN_PART);
}

static NamedCode find_code(ScriptFinder finder, const char *text, const char *project,
                           const char *own_file)
{
    void **known = snapshot_answer(finder.snapshot, "words of commands");
    if (!*known)
        *known = json_object_get(bundle_data("outside-code.json"), "scripts");
    finder.known = *known;
    const char *const values[][2] = {{"HOME", "~"},
                                     {"PWD", "."},
                                     {"CLAUDE_PROJECT_DIR", project},
                                     {"0", own_file},
                                     {"CLAUDE_SKILL_DIR", own_file ? path_parent(own_file) : NULL}};
    for (size_t i = 0; i < COUNT(values); i++)
        if (values[i][1])
            define(&finder, values[i][0], (Strings){(const char **)&values[i][1], 1, NULL});
    static const char *const forms[][2] = {
        {"$(git rev-parse --show-toplevel)", "${PWD}"}, {"$(pwd)", "${PWD}"}, {"-javaagent:", " "}};
    for (size_t i = 0; i < COUNT(forms); i++)
        text = text_replace(text, forms[i][0], forms[i][1]);
    read_commands(&finder, text, 0);
    if (finder.words > MOST_WORDS)
        add_pattern(&finder, UNKNOWN_PART);
    return finder.found;
}

Strings scripts_of_command(const Snapshot *snapshot, const char *command, const char *folder)
{
    return find_code((ScriptFinder){snapshot, .found.folders = {&folder, 1, NULL}}, command, folder,
                     NULL)
        .scripts;
}

NamedCode scripts_named_by(const Snapshot *snapshot, const char *text, Strings folders,
                           const char *own_file)
{
    return find_code((ScriptFinder){snapshot, .keeps_missing = true, .found.folders = folders},
                     text, snapshot->machine->project, own_file);
}

const json_t *scripts_of_package(const Snapshot *snapshot, const char *folder)
{
    const Buffer text =
        snapshot_read(snapshot, path_join(folder, "package.json"), SNAPSHOT_LARGEST_TEXT);
    return json_object_get(json_loadb(buffer_text(&text), text.length, 0, NULL), "scripts");
}
