#include "reports/clean.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/escape.h"
#include "base/files.h"
#include "base/path.h"
#include "result/rewrite.h"

typedef struct {
    Strings homes, names;
} HiddenUsers;

/* The length of the longest of `words` that stands whole at `at`, or 0. */
static size_t match_word(const char *at, Strings words, int (*continues)(int))
{
    size_t longest = 0;
    EACH (word, words) {
        size_t length = strlen(word);
        if (length > longest && strncasecmp(at, word, length) == 0 &&
            !continues((unsigned char)at[length]))
            longest = length;
    }
    return longest;
}

static int continues_file_name(int character)
{
    return isalnum(character) || character == '-' || character == '_';
}

static const char *hide_users(const char *text, const HiddenUsers *users)
{
    Buffer hidden = {0};
    for (const char *at = text; *at;) {
        int previous = at == text ? ' ' : (unsigned char)at[-1];
        size_t length = match_word(at, users->homes, continues_file_name);
        if (length)
            buffer_add(&hidden, previous == '/' || isalnum(previous) ? "$HOME" : "~");
        else if (!isalpha(previous) && (length = match_word(at, users->names, isalpha)))
            buffer_add(&hidden, "USER");
        else
            buffer_add_bytes(&hidden, at, length = 1);
        at += length;
    }
    return buffer_text(&hidden);
}

static const HiddenUsers *users_of(Results results)
{
    HiddenUsers *users = NEW(HiddenUsers);
    EACH (result, results) {
        const char *name = result->user.name, *home = result->user.home ? result->user.home : "";
        size_t length = strlen(home);
        while (length && home[length - 1] == '/')
            length--;
        home = text_slice(home, length);
        if (length && !strings_have(users->homes, home))
            LIST_ADD(users->homes, home);
        /* "root" names nobody, and is a word that causes need. */
        if (name && *name && !text_equals(name, "root") && !strings_have(users->names, name))
            LIST_ADD(users->names, name);
    }
    return users;
}

typedef struct {
    const HiddenUsers *users; /* NULL if there are none to hide */
    Table *cleaned;           /* for each role, since thousands of checks share their reasons */
} Cleaner;

static const char *clean_text(const char *text, TextRole role, const void *context)
{
    const Cleaner *cleaner = context;
    const char *clean = table_get(&cleaner->cleaned[role], text);
    if (clean)
        return text_equals(clean, text) ? text : clean;
    /* The format's own words must survive a user called "claude". */
    clean = cleaner->users && role != TEXT_ROLE_WORD ? hide_users(text, cleaner->users) : text;
    clean = role == TEXT_ROLE_LINES ? escape_lines(clean) : escape_text(clean);
    table_set(&cleaner->cleaned[role], text, clean);
    return clean;
}

static Rewriter cleaner_for(Results results, Cleaning cleaning)
{
    Cleaner *cleaner = NEW(Cleaner);
    *cleaner = (Cleaner){cleaning == CLEAN_USERS ? users_of(results) : NULL,
                         pool_allocate(TEXT_ROLE_COUNT * sizeof(Table))};
    return (Rewriter){clean_text, cleaner};
}

Results clean_results(Results results, Cleaning cleaning)
{
    if (cleaning == CLEAN_NOTHING)
        return results;
    const Rewriter cleaner = cleaner_for(results, cleaning);
    Results cleaned = {0};
    EACH (result, results)
        LIST_ADD(cleaned, result_rewrite(result, cleaner));
    return cleaned;
}

Comparison clean_comparison(const Comparison *comparison, Cleaning cleaning)
{
    if (cleaning == CLEAN_NOTHING)
        return *comparison;
    Results both = results_of_one(comparison->before);
    LIST_ADD(both, comparison->after);
    const Rewriter cleaner = cleaner_for(both, cleaning);
    Comparison cleaned = {.before = result_rewrite(comparison->before, cleaner),
                          .after = result_rewrite(comparison->after, cleaner),
                          .base = comparison->base ? escape_text(comparison->base) : NULL};
    EACH (note, comparison->notes)
        LIST_ADD(cleaned.notes, escape_text(note));
    EACH (change, comparison->changes) {
        Change *copy = NEW(Change);
        *copy = (Change){change->kind,
                         record_rewrite(change->check_before, cleaner),
                         record_rewrite(change->check_after, cleaner),
                         finding_rewrite(change->finding_before, cleaner),
                         finding_rewrite(change->finding_after, cleaner),
                         cause_rewrite(change->cause, cleaner),
                         change->harm};
        LIST_ADD(cleaned.changes, copy);
    }
    return cleaned;
}

static const char *rename_file(const char *text, TextRole role, const void *paths)
{
    (void)role;
    const char *path = table_get(paths, text);
    return path ? path : text;
}

/* NULL if the file's name will do, or if it is not on this machine. */
static const char *path_from(const char *here, const Result *result, const SettingsRecord *file)
{
    const char *top = result->repository ? result->repository : result->project;
    if (!here || !top || !file->file || !file->path || text_starts(file->file, "~/"))
        return NULL;
    const char *path = path_join(top, file->path);
    if (text_equals(path_join(here, file->file), path) || !file_real_path(path))
        return NULL;
    return path_within(path, here) ? path_below(path, here) : path;
}

Results clean_file_names(Results results)
{
    const char *here = file_real_path(".");
    Results renamed = {0};
    EACH (result, results) {
        Table paths = {0};
        EACH (file, result->settings) {
            const char *path = path_from(here, result, file);
            if (path)
                table_set(&paths, file->file, path);
        }
        LIST_ADD(renamed,
                 paths.count ? result_rewrite(result, (Rewriter){rename_file, &paths}) : result);
    }
    return renamed;
}
