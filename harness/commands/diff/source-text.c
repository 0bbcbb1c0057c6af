#include "commands/diff/source-text.h"

#include <string.h>

#include "snapshot/scripts.h"
#include "snapshot/shell-words.h"

enum { LONGEST_CALL = 2000 };

/* The text in the quotes that start at `*at`, which then points behind them. It ends with its line.
 */
static const char *take_literal(const char **at)
{
    const char ends[] = {**at, '\n', '\0'}, *start = ++*at;
    *at += strcspn(start, ends);
    const char *literal = text_slice(start, (size_t)(*at - start));
    *at += **at != '\0';
    return literal;
}

static Strings literals_in(const char *text)
{
    Strings literals = {0};
    while (*(text += strcspn(text, "\"'`"))) {
        const char *literal = take_literal(&text);
        LIST_ADD(literals, literal);
    }
    return literals;
}

/* What follows each place where one of the `words` stands, other than as the end of a name. */
static Strings find_each(const char *text, const json_t *words)
{
    Strings found = {0};
    const Strings wanted = json_strings(words);
    EACH (word, wanted)
        for (const char *at = text; (at = strstr(at, word)); at++)
            if (at == text || !strchr(SHELL_NAME_LETTERS, at[-1]))
                LIST_ADD(found, at + strlen(word));
    return found;
}

/* "..a.b" is "../a/b". Each package on the way is loaded too. */
static void add_python_module(SourceReferences *found, const char *dotted)
{
    const size_t dots = strspn(dotted, ".");
    const char *path = dots ? "." : NULL;
    for (size_t i = 1; i < dots; i++)
        path = text_format("%s/..", path);
    const Strings names = text_split(dotted, '.');
    EACH (name, names) {
        path = path ? text_format("%s/%s", path, name) : name;
        LIST_ADD(found->modules, path);
    }
}

static Strings imported_names(const char *rest)
{
    Buffer names = {0};
    const bool has_brackets = *rest == '(';
    do {
        buffer_add_bytes(&names, rest, strcspn(rest, ")\n;#"));
        rest += strcspn(rest, ")\n;#");
        rest += *rest == '#' ? strcspn(rest, "\n") : 0;
    } while (has_brackets && *rest++ == '\n');
    return text_split(buffer_text(&names), ',');
}

static void read_python_imports(SourceReferences *found, const char *text)
{
    const Strings imports = find_each(text, json_string("import "));
    EACH (rest, imports) {
        const char *line = rest;
        while (line > text && rest - line < LONGEST_CALL && !strchr("\n;:", line[-1]))
            line--;
        line += strspn(line, " \t");
        const char *from = text_after(line, "from ");
        const char *package = from ? text_slice(from, strcspn(from, " ")) : "";
        if (!from && !text_starts(line, "import "))
            continue;
        const Strings names = imported_names(rest);
        EACH (item, names) {
            const char *name = item + strspn(item, "( \t\r\n\\");
            add_python_module(found, text_format("%s%s%.*s", package,
                                                 *package && !text_ends(package, ".") ? "." : "",
                                                 (int)strspn(name, SHELL_NAME_LETTERS "."), name));
        }
    }
}

/* The arguments of the call whose bracket is just before `at`, up to its options. The items of a
 * list count one by one. */
static Strings arguments_of(const char *at)
{
    Strings arguments = {0};
    const char *start = at = text_slice(at, strnlen(at, LONGEST_CALL));
    for (int depth = 0, lists = 0; depth >= 0;) {
        const bool is_first = start + strspn(start, " \t\r\n") == at;
        if (*at && strchr("\"'`", *at)) {
            take_literal(&at);
            continue;
        }
        if (!depth && (*at == '=' || (*at == '{' && is_first)))
            break;
        const bool is_list = !depth && (*at == '[' ? is_first : *at == ']' && lists);
        lists += is_list ? *at == '[' ? 1 : -1 : 0;
        depth = !*at      ? -1
                : is_list ? depth
                          : depth + (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
        if (depth < 0 || is_list || (!depth && *at == ',')) {
            if (!is_first)
                LIST_ADD(arguments, text_trim(text_slice(start, (size_t)(at - start))));
            start = at + 1;
        }
        at++;
    }
    return arguments;
}

/* What is only a text in quotes, or else NULL. */
static const char *as_literal(const char *argument)
{
    argument += strspn(argument, "fr");
    const char *literal = *argument && strchr("\"'`", *argument) ? take_literal(&argument) : NULL;
    return *argument ? NULL : literal;
}

/* As in require(path.join(__dirname, "lib")). NULL for any other form. */
static const char *joined_to_own_folder(const char *call)
{
    const char *rest =
        text_after(call, text_starts(call, "path.join(") ? "path.join(" : "path.resolve(");
    const Strings parts = rest ? arguments_of(rest) : (Strings){0};
    const char *path = parts.count && text_equals(parts.items[0], "__dirname") ? "." : NULL;
    for (size_t i = 1; path && i < parts.count; i++)
        path = as_literal(parts.items[i]) ? text_format("%s/%s", path, as_literal(parts.items[i]))
                                          : NULL;
    return path;
}

static void read_quoted_imports(SourceReferences *found, const char *text, const json_t *words)
{
    const Strings imports = find_each(text, words);
    EACH (rest, imports) {
        const bool is_call = rest[-1] == '(';
        rest += strspn(rest, " \t\r\n");
        const char *joined = joined_to_own_folder(rest);
        const char *name = *rest && strchr("\"'`", *rest) ? take_literal(&rest) : joined;
        if (!name || strchr(name, '$') ||
            (is_call && !joined && !strchr("),", rest[strspn(rest, " ")])))
            found->loads_more |= is_call;
        else if (*name == '.')
            LIST_ADD(found->modules, name);
        else if (text_starts(name, "@/") || *name == '#' || *name == '~')
            found->loads_more = true;
        else
            LIST_ADD(found->packages, name);
    }
}

/* A shell's word for what only a run could tell. */
#define COMPUTED "$(:)"

/* Both "{name}" and "${name}" become COMPUTED. */
static const char *with_computed_parts(const char *literal)
{
    Buffer text = {0};
    for (const char *open; (open = strchr(literal, '{')) && strchr(open, '}');
         literal = strchr(open, '}') + 1)
        buffer_format(&text, "%.*s" COMPUTED,
                      (int)(open - literal) - (open > literal && open[-1] == '$'), literal);
    buffer_add(&text, literal);
    return buffer_text(&text);
}

/* False if the call may start what its own text does not name. */
static bool read_start(SourceReferences *found, const char *rest)
{
    const Strings arguments = arguments_of(rest - (rest[-1] == '`'));
    Strings words = {0};
    bool is_whole = arguments.count;
    EACH (argument, arguments) {
        const Strings literals = literals_in(argument);
        const bool starts_as_text = strchr("\"'`", argument[strspn(argument, "fr")]);
        const char *word = with_computed_parts(text_join(literals, starts_as_text ? " " : "/"));
        is_whole &= as_literal(argument) && !text_contains(word, COMPUTED);
        if (literals.count)
            LIST_ADD(words, !starts_as_text ? text_format(COMPUTED "/%s", word)
                            : words.count && strpbrk(word, "'#<>|;&") ? text_shell_quote(word)
                                                                      : word);
    }
    const char *command = text_join(words, " ");
    LIST_ADD(found->commands, command);
    return is_whole || scripts_lists_program("readers", text_slice(command, strcspn(command, " ")));
}

static bool only_compares(const char *line)
{
    return !text_contains(line, "for ") &&
           find_each(line, json_pack("[sssss]", "in (", "in [", "in {", "endswith(", "endsWith("))
               .count;
}

static void add_possible_commands(SourceReferences *found, const char *text)
{
    const Strings lines = text_split(text, '\n');
    EACH (line, lines) {
        const Strings literals = literals_in(line);
        if (!literals.count || only_compares(line))
            continue;
        EACH (literal, literals)
            if (strchr(literal, ' '))
                LIST_ADD(found->phrases, with_computed_parts(literal));
            else if (scripts_has_ending(literal) && !strpbrk(literal, "*$") &&
                     strrchr(literal, '.') > literal)
                LIST_ADD(found->scripts, literal);
        if (literals.count > 1 && strchr(line, '['))
            LIST_ADD(found->phrases, text_join(literals, " "));
    }
}

SourceReferences source_references(const char *text, const json_t *language)
{
    SourceReferences found = {.loads_more =
                                  find_each(text, json_object_get(language, "loads")).count};
    if (json_flag(language, "hasDottedImports"))
        read_python_imports(&found, text);
    read_quoted_imports(&found, text, json_object_get(language, "imports"));
    const json_t *modules = json_object_get(language, "processModules");
    if (modules && !find_each(text, modules).count)
        return found;
    const Strings calls = find_each(text, json_object_get(language, "starts"));
    bool is_whole = calls.count || !modules;
    EACH (rest, calls)
        is_whole &= read_start(&found, rest);
    if (!is_whole)
        add_possible_commands(&found, text);
    return found;
}

ShellLines source_shell_lines(const char *markdown)
{
    ShellLines lines = {0};
    int line = 1;
    for (const char *at = markdown; *at; line += *at++ == '\n') {
        const char *block = text_after(at, "```!"), *start = block ? block : text_after(at, "!`");
        if (!block && start && at > markdown && !strchr(" \t\n", at[-1]))
            continue;
        const char *end = start ? strstr(start, block ? "```" : "`") : NULL;
        if (end && end > start)
            LIST_ADD(lines,
                     (ShellLine){text_trim(text_replace(text_slice(start, (size_t)(end - start)),
                                                        "\r\n", "\n")),
                                 line});
    }
    return lines;
}

static bool has_key(const char *line, const char *name)
{
    for (const char *at = line; (at = strstr(at, name)); at++) {
        const char *rest = at + strlen(name);
        if (rest[strspn(rest, "\"' \t")] == ':')
            return true;
    }
    return false;
}

FrontMatterField front_matter_field(const Buffer *content, const char *name)
{
    const char *text = content ? buffer_text(content) : "";
    if (text_starts(text, "\xef\xbb\xbf"))
        text = text_after(text, "\xef\xbb\xbf");
    FrontMatterField field = {0};
    if (!text_starts(text, "---"))
        return field;
    Buffer lines = {0};
    bool is_inside = false;
    for (int number = 2; (text = strchr(text, '\n')) && !text_starts(++text, "---"); number++) {
        const char *line = text_slice(text, strcspn(text, "\r\n"));
        is_inside = has_key(line, name) || (is_inside && strchr(" \t-#]}", *line));
        if (is_inside && *line)
            buffer_format(&lines, "%s\n", line);
        if (is_inside && !field.line)
            field.line = number;
    }
    field.text = field.line ? buffer_text(&lines) : NULL;
    return field;
}
