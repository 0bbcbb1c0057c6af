#include "settings/secret-kinds.h"

#include <fnmatch.h>
#include <string.h>

#include "base/bundle.h"
#include "base/path.h"

/* Every file of a project is looked up, so patterns are filed by their first or last letters. */
enum { AFFIX_LENGTH = 3 };

typedef struct {
    const SecretKind *kind;
    size_t order;
    const char *name;
    const char *folder;  /* what the folder's path must end with, or NULL */
    const char *literal; /* a part of `name`, which is quicker to look for */
} SecretPattern;
typedef LIST_OF(SecretPattern) SecretPatterns;

static bool is_literal(const char *text, size_t length)
{
    return strcspn(text, "*?[]") >= length;
}

static const char *first_literal(const char *pattern)
{
    pattern += strspn(pattern, "*");
    return text_slice(pattern, strcspn(pattern, "*?["));
}

/* The name in `text` starts or ends with letters to be filed by. */
static void add_pattern(SecretKinds *kinds, const SecretKind *kind, const char *text)
{
    const char *slash = strrchr(text, '/'), *name = slash ? slash + 1 : text;
    const size_t length = strlen(name);
    const char *end = length < AFFIX_LENGTH ? name : name + length - AFFIX_LENGTH;
    const bool by_start = is_literal(name, AFFIX_LENGTH);
    Table *table = by_start ? &kinds->by_start : &kinds->by_end;
    const char *affix = text_format("%.*s", AFFIX_LENGTH, by_start ? name : end);
    SecretPatterns *patterns = table_get(table, affix);
    if (!patterns)
        table_set(table, affix, patterns = NEW(SecretPatterns));
    const char *folder = slash ? text_format("*/%.*s", (int)(slash - text), text) : NULL;
    LIST_ADD(*patterns,
             (SecretPattern){kind, kinds->files.count, name, folder, first_literal(name)});
}

const SecretKinds *secret_kinds_load(void)
{
    static SecretKinds *kinds;
    if (kinds)
        return kinds;
    const void *mark = pool_mark();
    kinds = NEW(SecretKinds);
    kinds->data = bundle_data("secrets.json");
    kinds->harmless = json_strings(json_object_get(kinds->data, "harmless"));
    kinds->backup_endings = json_strings(json_object_get(kinds->data, "backupEndings"));
    const JsonItems records = json_items(json_object_get(kinds->data, "files"));
    EACH (record, records) {
        SecretKind *kind = NEW(SecretKind);
        *kind = (SecretKind){json_text(record, "name"),
                             json_strings(json_object_get(record, "at")),
                             json_strings(json_object_get(record, "except")),
                             (off_t)json_integer_value(json_object_get(record, "mostBytes")),
                             json_flag(record, "unlessTracked"),
                             json_flag(record, "isCommonWord")};
        const Strings named = json_strings(json_object_get(record, "named"));
        EACH (pattern, named)
            add_pattern(kinds, kind, pattern);
        EACH (place, kind->at)
            if (text_starts(place, "~/") && is_literal(place, strlen(place)))
                add_pattern(kinds, kind, place + 2);
        LIST_ADD(kinds->files, kind);
    }
    pool_keep_since(mark);
    return kinds;
}

static bool matches_any(Strings patterns, const char *name)
{
    EACH (pattern, patterns)
        if (fnmatch(pattern, name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

bool secret_kinds_excuse(const SecretKinds *kinds, const SecretKind *kind, const char *name)
{
    return matches_any(kinds->harmless, name) || matches_any(kind->except, name);
}

static const SecretKind *match_name(const SecretKinds *kinds, const char *folder, const char *name)
{
    const size_t length = strlen(name);
    if (length < AFFIX_LENGTH)
        return NULL;
    const SecretPatterns *lists[] = {
        table_get_part(&kinds->by_start, name, AFFIX_LENGTH),
        table_get_part(&kinds->by_end, name + length - AFFIX_LENGTH, AFFIX_LENGTH)};
    SecretPattern first = {0};
    for (size_t i = 0; i < COUNT(lists); i++)
        for (size_t at = 0; lists[i] && at < lists[i]->count; at++) {
            const SecretPattern *pattern = &lists[i]->items[at];
            if ((!first.kind || pattern->order < first.order) && strstr(name, pattern->literal) &&
                fnmatch(pattern->name, name, 0) == 0 &&
                (!pattern->folder || fnmatch(pattern->folder, folder, 0) == 0) &&
                !secret_kinds_excuse(kinds, pattern->kind, name))
                first = *pattern;
        }
    return first.kind;
}

const SecretKind *secret_kinds_match_file(const SecretKinds *kinds, const char *folder,
                                          const char *name)
{
    const SecretKind *kind = match_name(kinds, folder, name);
    const size_t length = strlen(name);
    EACH (ending, kinds->backup_endings)
        if (!kind && length > strlen(ending) && text_ends(name, ending)) {
            char *original = text_slice(name, length - strlen(ending));
            kind = match_name(kinds, folder, original);
            pool_release(original);
        }
    return kind;
}

const char *secret_kinds_place_below(const char *known, const char *variable, const char *moves)
{
    if (known[0] != '$')
        return moves ? path_below(known, moves) : NULL;
    const size_t length = strcspn(known, "/");
    char *name = text_slice(known + 1, length - 1);
    const bool is_named = fnmatch(name, variable, 0) == 0;
    pool_release(name);
    return is_named ? known + length : NULL;
}

const char *secret_kinds_match_variable(const SecretKinds *kinds, const char *name)
{
    if (matches_any(json_strings(json_object_get(kinds->data, "harmlessVariables")), name))
        return NULL;
    const JsonItems records = json_items(json_object_get(kinds->data, "variables"));
    EACH (record, records)
        if (matches_any(json_strings(json_object_get(record, "named")), name))
            return json_text(record, "name");
    return NULL;
}

const char *secret_kinds_remove_user(const char *text, bool *has_credential)
{
    enum { SHORTEST_TOKEN = 32 };
    const char *user = text_after(strstr(text, "://"), "://");
    size_t length = user ? strcspn(user, "/") : 0;
    while (length && user[length - 1] != '@')
        length--;
    if (!length)
        return text_slice(text, strlen(text));
    *has_credential |= memchr(user, ':', length) || length > SHORTEST_TOKEN;
    return text_format("%.*s%s", (int)(user - text), text, user + length);
}

Severity secret_kinds_severity(const SecretKinds *kinds, const char *kind)
{
    if (json_lists(json_at(kinds->data, "severity.high"), kind))
        return SEVERITY_HIGH;
    return json_lists(json_at(kinds->data, "severity.low"), kind) ? SEVERITY_LOW : SEVERITY_MEDIUM;
}
