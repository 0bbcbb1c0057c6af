#include "snapshot/shell-text.h"

#include <regex.h>
#include <string.h>

#include "base/path.h"
#include "snapshot/shell-secrets.h"

enum { LONGEST_EARLY_RETURN = 80, MOST_VALUES = 16, LONGEST_CONTINUED = 4096 };

/* Tests of the shell, without white space, quotes, brackets and semicolons. */
#define IS_BATCH "(test)?(-z\\$PS1(:?-)?|\\$-!=\\*i\\*|(-n)?\\$CLAUDECODE(:?-)?|!" IS_TERMINAL ")"
#define IS_TERMINAL                                                                                \
    "(test)?((-n|!-z)?\\$PS1(:?-)?|\\$-==?\\*i\\*|\\$-=~i|-ointeractive|-t[012]|tty-s|"            \
    "-z\\$CLAUDECODE(:?-)?)"
static const char early_return[] =
    "^(" IS_BATCH "&&|" IS_TERMINAL "\\|\\||if" IS_BATCH "then|if" IS_TERMINAL "then:else|"
    "case\\$-in\\(?\\*i\\*\\):?\\(?\\*\\))return";

typedef struct {
    ShellState *shell;
    ShellFacts facts;
    int depth;            /* of open blocks */
    const char *function; /* the last that was defined */
    const char *listed;   /* the variable of a loop over what a program lists */
    const char *line;
    bool sets_prompt;
} ShellScan;

static bool is_one_of(const char *word, const char *choices)
{
    const size_t length = strlen(word);
    for (const char *at = choices; length && (at = strstr(at + 1, word));)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static bool returns_early(const ShellScan *scan, const char *text)
{
    char bare[LONGEST_EARLY_RETURN + 1] = "";
    for (size_t length = 0; *text && length < LONGEST_EARLY_RETURN; text++)
        if (!length && strchr("#\n", *text))
            return false;
        else if (*text == '#')
            text += strcspn(text, "\n") - 1;
        else if (!strchr(" \t\r\n;\"'[]{}", *text))
            bare[length++] = *text;
    regex_t pattern;
    if (!strstr(bare, "return") || (scan->sets_prompt && strstr(bare, "PS1")) ||
        regcomp(&pattern, early_return, REG_EXTENDED | REG_NOSUB))
        return false;
    const bool matches = regexec(&pattern, bare, 0, NULL, 0) == 0;
    regfree(&pattern);
    return matches;
}

static void add_values(ShellState *shell, const char *name, Strings words, bool keeps_old)
{
    const Strings *old = keeps_old ? table_get(&shell->values, name) : NULL;
    Strings *values = NEW(Strings);
    EACH (word, words) {
        const Strings expanded = shell_words_expand(&shell->values, word);
        EACH (value, expanded)
            LIST_ADD(*values, value);
    }
    for (size_t i = 0; old && i < old->count && values->count < MOST_VALUES; i++)
        LIST_ADD(*values, old->items[i]);
    table_set(&shell->values, name, values);
}

/* The command whose output `word` starts with, or NULL. */
static const char *command_in(const char *word)
{
    return *word == '$' || *word == '<' ? text_after(word + 1, "(") : text_after(word, "`");
}

static const char *variable_in(const char *word)
{
    const char *name = word + strcspn(word, "$");
    name += strspn(name, "${");
    return text_slice(name, strspn(name, SHELL_NAME_LETTERS));
}

static const char *program_in(const ShellState *shell, const char *word)
{
    const char *command = command_in(word);
    if (!command)
        return *word == '$' ? table_get(&shell->programs, variable_in(word)) : NULL;
    command += strspn(command, " ");
    return *command == '<' ? "cat" : path_name(shell_words_take_one(&command, " )`|;"));
}

/* As ~/hosts/$(hostname).zsh may be any of ~/hosts, as far as a search for secrets goes. Nothing
 * if the folder is unknown, or is the home itself. */
static Strings guess_files(const ShellState *shell, const char *word)
{
    const Strings patterns = shell_words_expand_or(&shell->values, word, "*");
    const Strings *home = table_get(&shell->values, "HOME");
    EACH (pattern, patterns) {
        const char *known = text_slice(pattern, strcspn(pattern, "*"));
        const char *in_home = home && home->count ? text_after(known, home->items[0]) : NULL;
        const char *rest = in_home ? in_home : known + (*known == '~');
        if (*rest != '/' || !strchr(rest + 1, '/'))
            return (Strings){0};
    }
    return patterns;
}

/* The variable or program in `word` that may give a path with folders, which "*" misses; or NULL.
 */
static const char *find_any_path(const ShellState *shell, const char *word)
{
    for (const char *at = word; (at = strpbrk(at, "$`")); at++) {
        const char *program = program_in(shell, at);
        const Strings *values = table_get(&shell->values, variable_in(at));
        if (program && !is_one_of(program, " hostname uname whoami basename "))
            return text_format("the output of %s", program);
        if (!program && values && !values->count)
            return text_format("$%s", variable_in(at));
        if (*at == '`' && !(at = strchr(at + 1, '`')))
            break;
    }
    return NULL;
}

static void source(ShellScan *scan, const char *word)
{
    ShellState *shell = scan->shell;
    Strings paths = shell_words_expand(&shell->values, word);
    const char *program = program_in(shell, word), *name = variable_in(word);
    const char *last = strrchr(word, '$');
    if (!scan->function && last && text_equals(variable_in(last), scan->listed))
        scan->facts.sourced_list = text_format("$%s", scan->listed);
    if (!paths.count && shell->is_interactive && !shell->may_be_library && !scan->function) {
        paths = guess_files(shell, word);
        const char *missed = paths.count ? find_any_path(shell, word) : NULL;
        if (missed)
            LIST_ADD(scan->facts.unfollowed, missed);
    }
    /* zsh has qualifiers in brackets after a pattern. */
    EACH (path, paths)
        shell->source(shell, text_slice(path, strcspn(path, "(")));
    if (paths.count)
        return;
    if (program)
        LIST_ADD(scan->facts.evaluated, program);
    else if (scan->function)
        table_set(&shell->sourcing_functions, scan->function, word);
    else if (!*name || table_get(&shell->values, name))
        LIST_ADD(scan->facts.unfollowed, *name ? text_format("$%s", name) : "a computed name");
}

/* As in `export $(grep -v '#' ~/.env | xargs)`, `eval "$(cat ~/.env)"` and `. <(tool env)`. */
static void source_output(ShellScan *scan, const char *word, bool exports)
{
    const char *program = program_in(scan->shell, word);
    if (program && !(command_in(word) && is_one_of(program, " cat grep egrep sed xargs "))) {
        LIST_ADD(scan->facts.evaluated, program);
        return;
    }
    const bool exported_all = scan->shell->exports_all;
    const Strings words = text_split(text_replace(program ? word + 1 : "", "<", " "), ' ');
    scan->shell->exports_all |= exports;
    EACH (argument, words)
        if (*argument != '(' && strpbrk(argument, "/$."))
            source(scan, text_slice(argument, strcspn(argument, "|)`")));
    scan->shell->exports_all = exported_all;
}

static ShellPlace place_of(ShellScan *scan)
{
    return (ShellPlace){scan->shell, &scan->facts, scan->line, scan->function};
}

/* `value` may be an array in brackets. */
static void assign(ShellScan *scan, const char *name, const char *value, bool appends)
{
    Strings words = {0};
    if (*value != '(' || !text_ends(value, ")"))
        LIST_ADD(words, value);
    else
        for (const char *at = text_slice(value + 1, strlen(value) - 2); *at;) {
            const Strings more = shell_words_take(&at);
            EACH (word, more)
                LIST_ADD(words, word);
        }
    add_values(scan->shell, name, words, appends || scan->depth > 0);
}

/* Reading a variable, emptying it or giving it its own value brings nothing back. */
static void note_names(ShellScan *scan, const char *word, bool exports)
{
    for (const char *at = word; *at; at += *at != '\0') {
        const size_t length = strspn(at, SHELL_NAME_LETTERS);
        const char *name = text_slice(at, length), *value = text_after(at + length, "=");
        const bool is_read = at > word && (at[-1] == '$' || at[-1] == '{') && !value &&
                             !text_starts(at + length, ":=");
        const bool is_kept =
            value &&
            (!*value || is_one_of(value, text_format(" $%s ${%s} ${%s:-} ", name, name, name)));
        if (length && !is_read && !is_kept)
            LIST_ADD(scan->facts.names, name);
        if (length && at == word && !is_kept && (exports || (value && scan->shell->exports_all)))
            LIST_ADD(scan->facts.exports, name);
        if (length && at == word && value && !is_kept) {
            assign(scan, name, value, false);
            table_set(&scan->shell->programs, name, program_in(scan->shell, value));
            scan->sets_prompt |= !scan->depth && text_equals(name, "PS1");
            shell_secrets_note_value(place_of(scan), name, value,
                                     (exports || scan->shell->exports_all) && !scan->function);
        } else if (length && at == word && text_starts(at + length, "+=(")) {
            assign(scan, name, at + length + 2, true);
        }
        at += length;
        if (scan->shell->is_interactive)
            break;
    }
}

static void close_block(ShellScan *scan)
{
    scan->depth -= scan->depth > 0;
    scan->function = scan->depth ? scan->function : NULL;
}

/* What `for NAME in WORDS` runs over. zsh also has `for NAME (WORDS)`. */
static Strings loop_words(Strings words)
{
    const char *list = text_after(words.items[2], "(");
    if (list)
        return text_split(text_replace(list, ")", ""), ' ');
    Strings found = {0};
    for (size_t i = 3; i < words.count; i++) {
        /* Debian's /etc/profile lists a folder with it. */
        const char *word = words.items[i], *folder = strrchr(word, ' ');
        const bool lists_folder = text_starts(word, "$(run-parts --list ") && folder[1] == '/';
        LIST_ADD(found, lists_folder ? text_replace(folder + 1, ")", "/*") : word);
    }
    return found;
}

/* Counts blocks, and gives the simple command that is left of `words`. */
static Strings pass_keywords(ShellScan *scan, Strings words)
{
    for (size_t taken; words.count; words.items += taken, words.count -= taken) {
        const char *word = words.items[0], *next = words.count > 1 ? words.items[1] : "";
        const bool is_loop = text_equals(word, "for") && words.count > 2 &&
                             (words.count > 3 || *words.items[2] == '(');
        const bool has_keyword = text_equals(word, "function") && *next;
        taken = is_loop || (text_equals(word, "case") && words.count > 2) ? 3 : 1 + has_keyword;
        if (is_loop) {
            const Strings list = loop_words(words);
            add_values(scan->shell, next, list, false);
            const char *first = *words.items[2] == '(' ? "" : words.items[3];
            table_set(&scan->shell->programs, next,
                      command_in(first) ? NULL : program_in(scan->shell, first));
            scan->listed = list.count && command_in(list.items[0]) ? next : NULL;
        } else if (has_keyword || text_starts(next, "()") ||
                   (strstr(word, "()") && !strchr(word, '='))) {
            const char *name = has_keyword ? next : word;
            scan->function = *name == '(' ? scan->function : text_slice(name, strcspn(name, "("));
            scan->depth += text_ends(name, "{");
        } else if (is_one_of(word, " if case do { ( ")) {
            scan->depth++;
        } else if (is_one_of(word, " fi esac done } ) ")) {
            close_block(scan);
        } else if (!is_one_of(word, " then else elif while until ! builtin command and or ") &&
                   !(text_ends(word, ")") && !strpbrk(word, "=$"))) {
            break;
        }
    }
    return words;
}

static void scan_command(ShellScan *scan, Strings words)
{
    shell_secrets_note_command(place_of(scan), words);
    ShellState *shell = scan->shell;
    const char *first = words.items[0], *second = words.count > 1 ? words.items[1] : "$";
    const bool exports = text_equals(first, "export") || (is_one_of(first, " declare typeset ") &&
                                                          *second == '-' && strchr(second, 'x'));
    const bool evaluates = is_one_of(first, " eval emulate ");
    if (!scan->function && text_equals(text_starts(first, "IFS=") ? second : first, "read")) {
        scan->listed = words.items[words.count - 1];
        add_values(shell, scan->listed, (Strings){0}, true);
    }
    if (is_one_of(first, " . source ") && *second == '<')
        source_output(scan, second, false);
    else if (is_one_of(first, " . source ") || table_get(&shell->sourcing_functions, first))
        source(scan, second);
    for (size_t i = 0; i < words.count && !text_equals(first, "unset"); i++) {
        const char *word = words.items[i], *before = i ? words.items[i - 1] : "";
        note_names(scan, word, exports && i);
        if (evaluates && (text_starts(word, ". ") || text_starts(word, "source ")))
            source(scan, strchr(word, ' ') + 1);
        else if (exports && *word == '$' && !program_in(shell, word) && !scan->function)
            LIST_ADD(scan->facts.unfollowed, text_format("$%s", variable_in(word)));
        else if (exports || evaluates)
            source_output(scan, word, exports);
        if (text_equals(text_replace(text_lower(word), "_", ""), "allexport"))
            shell->exports_all = !is_one_of(before, " +o unsetopt ");
        else if (text_equals(first, "set") && strchr("-+", *word) && strchr(word, 'a'))
            shell->exports_all = *word == '-';
    }
}

static void scan_commands(ShellScan *scan, const char *text, bool only_first)
{
    scan->line = text;
    for (const char *at = text; *at && (!only_first || at == text);) {
        const Strings words = pass_keywords(scan, shell_words_take(&at));
        if (words.count)
            scan_command(scan, words);
        /* zsh needs no ";" before the brace. */
        if (words.count && text_equals(words.items[words.count - 1], "}") && strstr(text, " }"))
            close_block(scan);
    }
}

/* Whether an alias or an array goes on in the next line. */
static bool is_continued(const char *line)
{
    const char *array = strstr(line, "=(");
    const char *value = text_starts(line, "alias ") ? strchr(line, '=') : NULL;
    size_t quotes = 0;
    for (const char *at = value; value && value[1] && strchr("'\"", value[1]) && *at; at++)
        quotes += *at == value[1] && at[-1] != '\\';
    return quotes % 2 || (array && *line != '#' && !strchr(array, ')'));
}

/* A line at a time, so that a stray quote hides no more than the rest of its line. */
ShellFacts shell_text_scan(ShellState *shell, const char *text)
{
    /* A file of a login shell may have set PS1. */
    ShellScan scan = {shell, .sets_prompt = shell->inherits_prompt || shell->is_interactive};
    const bool was_past_early_return = shell->is_past_early_return;
    const char *document_end = ""; /* of the here-document that is open */
    for (text = text_replace(text, "\\\n", ""); *text; text += *text != '\0') {
        const char *line = text_trim(text_slice(text, strcspn(text, "\n")));
        const char *document = *line == '#' ? NULL : strstr(line, "<<");
        const int depth = scan.depth;
        if (!depth && !*document_end && !shell->is_past_early_return &&
            returns_early(&scan, text)) {
            if (!shell->is_interactive)
                break;
            shell->is_past_early_return = true;
        }
        scan_commands(&scan, line, false);
        if (is_continued(line)) {
            ShellScan whole = scan;
            scan_commands(&whole, text_slice(text, strnlen(text, LONGEST_CONTINUED)), true);
            scan.facts = whole.facts;
        }
        text += strcspn(text, "\n");
        if (*document_end) {
            scan.depth = depth;
            document_end = text_equals(line, document_end) ? "" : document_end;
        } else if (document && document[2] != '<' && !strstr(line, "((")) {
            document += strspn(document, "<- ");
            document_end = shell_words_take_one(&document, " \t;&|<>)");
        }
    }
    shell->is_past_early_return = was_past_early_return;
    return scan.facts;
}

void shell_text_define(ShellState *shell, const char *name, const char *word)
{
    add_values(shell, name, (Strings){&word, 1, NULL}, false);
}
