#include "remedy/sentence.h"

#include <string.h>

#include "base/path.h"
#include "catalogue/catalogue.h"

enum { NAMED_IN_SENTENCE = 4 };

const char *sentence_list(Strings items)
{
    if (items.count < 2)
        return text_join(items, "");
    const size_t named = items.count <= NAMED_IN_SENTENCE + 1 ? items.count - 1 : NAMED_IN_SENTENCE;
    const char *last = named == items.count - 1 ? items.items[named]
                                                : text_format("%zu more", items.count - named);
    items.count = named;
    return text_format("%s and %s", text_join(items, ", "), last);
}

const char *step_file_content(const char *path)
{
    return text_ends(path, ".json") ? "{}" : "";
}

bool step_folder_is_private(const char *path)
{
    return text_ends(path_parent(path), "/tmp");
}

static const char *shell_path(const Machine *machine, const char *path)
{
    return text_shell_quote_path(machine_from_home(machine, path));
}

Strings steps_exclude_lines(UserSteps steps, const Machine *machine)
{
    Strings lines = {0};
    EACH (step, steps) {
        if (step.kind != USER_STEP_IGNORE_IN_GIT)
            continue;
        Buffer line = {0};
        buffer_add(&line, "/");
        for (const char *at = path_below(step.subject, machine->git_root); *at; at++)
            buffer_format(&line, "%s%c", strchr("\\*?[ ", *at) ? "\\" : "", *at);
        LIST_ADD(lines, buffer_text(&line));
        /* A placeholder is a file. A real folder of that name, such as "skills", is the user's
         * work. */
        if (!strchr(path_name(step.subject), '.') ||
            catalogue_lists("editorFolders", path_name(step.subject)))
            LIST_ADD(lines, text_format("!%s/", buffer_text(&line)));
    }
    return lines;
}

static const char *exclude_command(Strings lines, const Machine *machine)
{
    const char *folder = shell_path(machine, path_join(machine->git_shared, "info"));
    Buffer words = {0};
    EACH (line, lines)
        buffer_format(&words, " %s", text_shell_quote(line));
    /* The empty line ends a last line that has no end. */
    return text_format("mkdir -p %s && printf '%%s\\n' ''%s >> %s/exclude", folder,
                       buffer_text(&words), folder);
}

/* ln fails if the file is still there, so nothing is lost when mv does. */
static const char *move_command(UserStep move, const Machine *machine)
{
    const char *path = shell_path(machine, move.subject);
    return text_format("mv -n %s %s; ln -s %s %s", path,
                       shell_path(machine, user_step_destination(move)),
                       text_shell_quote(move.moved_to), path);
}

Strings sentence_of_steps(UserSteps steps, const Machine *machine)
{
    Strings commands = {0}, folders = {0};
    EACH (step, steps)
        if (step.kind == USER_STEP_CREATE_FOLDER && step_folder_is_private(step.subject))
            LIST_ADD(commands,
                     text_format("mkdir -p -m 700 %s", shell_path(machine, step.subject)));
        else if (step.kind == USER_STEP_CREATE_FOLDER)
            LIST_ADD(folders, shell_path(machine, step.subject));
    if (folders.count)
        LIST_ADD(commands, text_format("mkdir -p %s", text_join(folders, " ")));
    EACH (step, steps) {
        if (step.kind == USER_STEP_UNSET)
            LIST_ADD(commands, text_format("unset %s", text_shell_quote(step.subject)));
        if (step.kind == USER_STEP_MOVE)
            LIST_ADD(commands, move_command(step, machine));
        if (step.kind != USER_STEP_CREATE_FILE)
            continue;
        const char *content = step_file_content(step.subject);
        const char *path = shell_path(machine, step.subject);
        LIST_ADD(commands, *content ? text_format("test -e %s || echo %s >%s", path,
                                                  text_shell_quote(content), path)
                                    : text_format("touch %s", path));
    }
    const Strings excluded = steps_exclude_lines(steps, machine);
    if (excluded.count)
        LIST_ADD(commands, exclude_command(excluded, machine));
    return commands;
}

/* Hooks, helpers and variables can hold secrets. */
static bool may_show_value(const Edit *edit)
{
    return text_starts(edit->key, "sandbox.") || text_starts(edit->key, "permissions.") ||
           text_equals(json_show(edit->value), "0");
}

/* `values` are those of `edit` and of the edits after it that differ only in their value. */
static const char *describe(const Edit *edit, Strings values)
{
    const char *key = edit->key, *file = edit->file, *listed = sentence_list(values);
    switch (edit->kind) {
    case EDIT_TEXT: return text_format("In %s, %s.", file, edit->summary);
    case EDIT_APPEND: return text_format("Add %s to %s in %s.", listed, key, file);
    case EDIT_REPLACE:
        return text_format("Replace %s with %s in %s.", json_show(edit->old), listed, file);
    case EDIT_REMOVE_ITEM:
        return text_format("Remove %s from %s in %s.", json_show(edit->old), key, file);
    case EDIT_REMOVE: return text_format("Remove %s from %s.", key, file);
    case EDIT_RENAME: return text_format("Rename %s to %s in %s.", key, edit->text, file);
    case EDIT_SET: break;
    }
    return may_show_value(edit) || json_is_boolean(edit->value)
               ? text_format("Set %s to %s in %s.", key, json_dumps(edit->value, JSON_ENCODE_ANY),
                             file)
               : text_format("Correct the type of %s in %s.", key, file);
}

static bool differs_only_in_value(const Edit *edit, const Edit *other)
{
    return (edit->kind == EDIT_APPEND || edit->kind == EDIT_REPLACE) && edit->kind == other->kind &&
           edit->old == other->old && text_equals(edit->file, other->file) &&
           text_equals(edit->key, other->key);
}

const char *sentence_of_amendment(const Amendment *amendment, const Machine *machine)
{
    Strings sentences = {0}, values = {0};
    for (size_t i = 0; i < amendment->edits.count; i++) {
        const Edit *edit = &amendment->edits.items[i];
        if (edit->value)
            LIST_ADD(values, json_show(edit->value));
        if (i + 1 < amendment->edits.count && differs_only_in_value(edit, edit + 1))
            continue;
        LIST_ADD(sentences, describe(edit, values));
        values.count = 0;
    }
    if (amendment->removals.count)
        LIST_ADD(sentences, "Delete these empty files while no Claude Code runs in the project.");
    const char *commands = text_join(sentence_of_steps(amendment->steps, machine), "; ");
    if (*commands)
        LIST_ADD(sentences, sentences.count ? text_format("Then run `%s`.", commands) : commands);
    return sentences.count ? text_join(sentences, " ") : NULL;
}
