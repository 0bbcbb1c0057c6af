#include "snapshot/shell-words.h"

#include <string.h>

#include "base/path.h"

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
    /* zsh picks from an array with ${(M)name:#pattern}, also nested. Any item may be picked. */
    const bool is_picked = text_contains(inner, ":#");
    while (is_picked && (text_starts(inner, "${") || (*inner == '(' && strchr(inner, ')'))))
        inner = *inner == '(' ? strchr(inner, ')') + 1 : inner + 2;
    const size_t length = strspn(inner, SHELL_NAME_LETTERS);
    const Strings *known = table_get_part(values, inner, length);
    const char *rest = inner + length + (inner[length] == ':');
    const bool has_default = *rest == '-' || *rest == '=';
    if (known && (!*rest || has_default || is_picked || *rest == '['))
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
