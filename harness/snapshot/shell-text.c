#include "snapshot/shell-text.h"

#include <regex.h>
#include <string.h>

#include "base/path.h"
#include "base/secret-text.h"

enum { MOST_STEPS = 200, LONGEST_WORD = 4096 };

typedef struct {
    const Table *values;
    const char *unknown;
    int steps;
    Strings results;
} WordExpansion;

const char *shell_words_take_one(const char **at, const char *ends)
{
    Buffer word = {0};
    char quote = '\0';
    for (int nesting = 0; **at && (quote || nesting || !strchr(ends, **at)); ++*at) {
        const char next = **at;
        if (next == '\\' && quote != '\'' && (*at)[1]) {
            buffer_add_bytes(&word, ++*at, 1);
        } else if (quote ? next == quote : next == '"' || next == '\'' || next == '`') {
            buffer_add(&word, next == '`' ? "`" : "");
            quote = (char)(quote ? '\0' : next);
        } else {
            nesting += !quote && next == '(' ? 1 : !quote && next == ')' && nesting ? -1 : 0;
            buffer_add_bytes(&word, &next, 1);
        }
    }
    return buffer_text(&word);
}

Strings shell_words_take(const char **at)
{
    Strings words = {0};
    while (*(*at += strspn(*at, " \t\r")) && !strchr("\n;&|", **at)) {
        if (**at == '#')
            *at += strcspn(*at, "\n");
        else
            LIST_ADD(words, shell_words_take_one(at, " \t\r\n;&|"));
    }
    *at += strspn(*at, "\n;&|");
    return words;
}

/* The bracket that closes the one at `open`, or NULL. */
static const char *find_closing(const char *open)
{
    const char closing = *open == '(' ? ')' : '}';
    int depth = 0;
    for (const char *at = open; *at; at++)
        if (!(depth += (*at == *open) - (*at == closing)))
            return at;
    return NULL;
}

static Strings only(const char *text)
{
    Strings list = {0};
    LIST_ADD(list, text);
    return list;
}

/* `inner` is what stands in ${...} or $(...). */
static Strings substitute(const Table *values, const char *inner)
{
    const Strings *own = table_get(values, "0");
    const bool names_own_file = text_starts(inner, "0:") || text_contains(inner, "$0") ||
                                text_contains(inner, "BASH_SOURCE") || text_contains(inner, "(%)");
    if (own && names_own_file &&
        (text_contains(inner, "dirname") || text_ends(inner, ":h") || text_ends(inner, "%/*")))
        return only(path_parent(own->items[0]));
    if (own && names_own_file && !text_contains(inner, "basename"))
        return *own;
    const char *program =
        text_after(inner, text_starts(inner, "which ") ? "which " : "command -v ");
    if (program)
        return only(text_slice(program, strcspn(program, " |")));
    const size_t length = strspn(inner, SHELL_NAME_LETTERS);
    const Strings *known = table_get_part(values, inner, length);
    const char *rest = inner + length + (inner[length] == ':');
    const bool has_default = *rest == '-' || *rest == '=';
    if (known && (!*rest || has_default))
        return *known;
    return has_default ? only(rest + 1) : (Strings){0};
}

static void expand(WordExpansion *expansion, const char *word)
{
    if (++expansion->steps > MOST_STEPS || strlen(word) > LONGEST_WORD || strchr(word, '`')) {
        if (expansion->unknown)
            LIST_ADD(expansion->results,
                     text_format("%s%s", expansion->unknown,
                                 strchr(word, '`') ? strrchr(word, '`') + 1 : ""));
        return;
    }
    const char *start = strpbrk(word, "${");
    if (!start) {
        LIST_ADD(expansion->results, word);
        return;
    }
    const char *open = start + (*start == '$');
    const bool is_bracketed = *open == '{' || *open == '(';
    const char *end = is_bracketed ? find_closing(open) : open + strspn(open, SHELL_NAME_LETTERS);
    if (!end)
        return;
    const char *inner = text_slice(open + is_bracketed, (size_t)(end - open) - is_bracketed);
    Strings choices = *start == '$' ? substitute(expansion->values, inner) : text_split(inner, ',');
    if (!choices.count && expansion->unknown)
        choices = only(expansion->unknown);
    EACH (choice, choices)
        expand(expansion,
               text_format("%.*s%s%s", (int)(start - word), word, choice, end + is_bracketed));
}

Strings shell_words_expand_or(const Table *values, const char *word, const char *unknown)
{
    WordExpansion expansion = {values, .unknown = unknown};
    expand(&expansion, word);
    return expansion.results;
}

Strings shell_words_expand(const Table *values, const char *word)
{
    return shell_words_expand_or(values, word, NULL);
}

enum { LONGEST_EARLY_RETURN = 80, MOST_VALUES = 16 };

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
    return *command == '<' ? "cat" : path_name(text_slice(command, strcspn(command, " )`|;")));
}

static void source(ShellScan *scan, const char *word)
{
    ShellState *shell = scan->shell;
    const Strings paths = shell_words_expand(&shell->values, word);
    const char *program = program_in(shell, word), *name = variable_in(word);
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

static void note_if_literal(ShellScan *scan, const char *name, const char *value, bool exports,
                            bool is_defined)
{
    if (strpbrk(value, "$`") || (scan->shell->may_be_library && !exports &&
                                 !secret_text_has_token(text_format("%s=%s", name, value))))
        return;
    LIST_ADD(scan->facts.literals, name);
    if (is_defined)
        LIST_ADD(scan->facts.defined, name);
}

/* `definition` is NAME=COMMANDS. */
static void note_alias(ShellScan *scan, const char *definition)
{
    for (const char *at = strchr(definition, '=') + 1; *at;) {
        const Strings words = shell_words_take(&at);
        EACH (word, words) {
            const size_t length = strspn(word, SHELL_NAME_LETTERS);
            if (length && word[length] == '=' && word[length + 1])
                note_if_literal(scan, text_slice(word, length), word + length + 1, true, true);
        }
    }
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
            add_values(scan->shell, name, (Strings){&value, 1, NULL}, scan->depth > 0);
            table_set(&scan->shell->programs, name, program_in(scan->shell, value));
            scan->sets_prompt |= !scan->depth && text_equals(name, "PS1");
            note_if_literal(scan, name, value,
                            (exports || scan->shell->exports_all) && !scan->function,
                            scan->function != NULL);
        }
        at += length;
        if (scan->shell->is_interactive)
            break;
    }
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
        if (is_loop) { /* zsh also has `for name (words) command` */
            const char *list = text_after(words.items[2], "(");
            add_values(scan->shell, next,
                       list ? text_split(text_replace(list, ")", ""), ' ')
                            : (Strings){words.items + 3, words.count - 3, 0},
                       false);
        } else if (has_keyword || text_starts(next, "()") ||
                   (strstr(word, "()") && !strchr(word, '='))) {
            const char *name = has_keyword ? next : word;
            scan->function = *name == '(' ? scan->function : text_slice(name, strcspn(name, "("));
            scan->depth += text_ends(name, "{");
        } else if (is_one_of(word, " if case do { ( ")) {
            scan->depth++;
        } else if (is_one_of(word, " fi esac done } ) ")) {
            scan->depth -= scan->depth > 0;
            scan->function = scan->depth ? scan->function : NULL;
        } else if (!is_one_of(word, " then else elif while until ! builtin command and or ") &&
                   !(text_ends(word, ")") && !strpbrk(word, "=$"))) {
            break;
        }
    }
    return words;
}

/* fish has `set -x NAME VALUE`, and saves it as `SETUVAR --export NAME:VALUE`. */
static void note_fish_variable(ShellScan *scan, Strings words)
{
    const char *last = words.items[words.count - 1], *colon = strchr(last, ':');
    if (text_equals(words.items[0], "SETUVAR") && colon && colon[1])
        note_if_literal(scan, text_slice(last, (size_t)(colon - last)), colon + 1, true, false);
    else if (text_equals(words.items[0], "set") && words.count > 2 && *last && *last != '(' &&
             !is_one_of(words.items[1], " -e -q -eU -Ue -eg -ge --erase --query "))
        note_if_literal(scan, words.items[words.count - 2], last,
                        words.count > 3 && strchr(words.items[1], 'x'), false);
}

static void scan_command(ShellScan *scan, Strings words)
{
    note_fish_variable(scan, words);
    ShellState *shell = scan->shell;
    const char *first = words.items[0], *second = words.count > 1 ? words.items[1] : "$";
    const bool exports = text_equals(first, "export") || (is_one_of(first, " declare typeset ") &&
                                                          *second == '-' && strchr(second, 'x'));
    const bool evaluates = is_one_of(first, " eval emulate ");
    if (is_one_of(first, " . source ") && *second == '<')
        source_output(scan, second, false);
    else if (is_one_of(first, " . source ") || table_get(&shell->sourcing_functions, first))
        source(scan, second);
    for (size_t i = 0; i < words.count && !text_equals(first, "unset"); i++) {
        const char *word = words.items[i], *before = i ? words.items[i - 1] : "";
        note_names(scan, word, exports && i);
        if (text_equals(first, "alias") && strchr(word, '='))
            note_alias(scan, word);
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

/* A line at a time, so that a stray quote hides no more than the rest of its line. */
ShellFacts shell_text_scan(ShellState *shell, const char *text)
{
    ShellScan scan = {shell, .sets_prompt = shell->inherits_prompt};
    const char *document_end = ""; /* of the here-document that is open */
    for (text = text_replace(text, "\\\n", ""); *text; text += *text != '\0') {
        const char *line = text_trim(text_slice(text, strcspn(text, "\n")));
        const char *document = *line == '#' ? NULL : strstr(line, "<<");
        const int depth = scan.depth;
        if (!depth && !*document_end && !shell->is_interactive && returns_early(&scan, text))
            break;
        text += strcspn(text, "\n");
        for (const char *at = line; *at;) {
            const Strings words = pass_keywords(&scan, shell_words_take(&at));
            if (words.count)
                scan_command(&scan, words);
        }
        if (*document_end) {
            scan.depth = depth;
            document_end = text_equals(line, document_end) ? "" : document_end;
        } else if (document && document[2] != '<' && !strstr(line, "((")) {
            document += strspn(document, "<- ");
            document_end = shell_words_take_one(&document, " \t;&|<>)");
        }
    }
    return scan.facts;
}

void shell_text_define(ShellState *shell, const char *name, const char *word)
{
    add_values(shell, name, (Strings){&word, 1, NULL}, false);
}
