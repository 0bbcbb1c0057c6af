#include "snapshot/imports.h"

#include <ctype.h>
#include <string.h>

enum { SHORTEST_FENCE = 3 };

static size_t run_at(const char *at)
{
    return *at ? strspn(at, (const char[]){*at, '\0'}) : 0;
}

/* Each span of code becomes one backtick. If one is not closed here, it may belong to another
 * line, and nothing is taken out. */
static const char *without_code(const char *line)
{
    Buffer rest = {0};
    for (const char *at = line; *at;) {
        const size_t run = *at == '`' ? run_at(at) : *at == '\\' && at[1] ? 2 : 1;
        const bool is_code = *at == '`';
        buffer_add_bytes(&rest, at, is_code ? 1 : run);
        at += run;
        for (size_t found = 0; is_code && found != run; at += found) {
            if (!(at = strchr(at, '`')))
                return line;
            found = run_at(at);
        }
    }
    return buffer_text(&rest);
}

/* An import may follow markup, as in **@PATH**, but not an ordinary character. */
static bool starts_import(const char *line, const char *at)
{
    const bool follows_escape = at > line + 1 && at[-2] == '\\';
    return at == line || follows_escape ||
           !(isalnum((unsigned char)at[-1]) || strchr("(\"'\\-.:#|@", at[-1]));
}

static void add_imports(Strings *imports, const char *line)
{
    for (const char *at = line; (at = strchr(at, '@'));) {
        if (!starts_import(line, at++))
            continue;
        size_t length = 0;
        while (!strchr(" \t\r#", at[length]) &&
               !(at[length] == '@' && strchr("*`>)", (at + length)[-1])))
            length += 1 + text_starts(at + length, "\\ ");
        const char *whole = text_replace(text_slice(at, length), "\\ ", " ");
        size_t bare = strcspn(whole, "<*`[]");
        while (bare && strchr(".,:;!?)]}_", whole[bare - 1]))
            bare--;
        if (length)
            LIST_ADD(*imports, whole);
        if (bare && whole[bare])
            LIST_ADD(*imports, text_slice(whole, bare));
        at += length;
    }
}

Strings imports_find(const char *text)
{
    Strings imports = {0}, fenced = {0};
    const char *fence = NULL;
    const Strings lines = text_split(text, '\n');
    EACH (line, lines) {
        const char *start = line + strspn(line, fence ? " \t>" : " \t>-+*.0123456789");
        const size_t run = *start == '`' || *start == '~' ? run_at(start) : 0;
        /* Only a fence that is closed takes its imports back. */
        if (fence && text_starts(start, fence) && !start[run + strspn(start + run, " \t\r")]) {
            LIST_REUSE(fenced);
            fence = NULL;
        } else if (!fence && run >= SHORTEST_FENCE && !strchr(start + run, '`')) {
            fence = text_slice(start, run);
        } else if (strchr(line, '@')) {
            add_imports(fence ? &fenced : &imports, without_code(line));
        }
    }
    EACH (import, fenced)
        LIST_ADD(imports, import);
    return imports;
}
