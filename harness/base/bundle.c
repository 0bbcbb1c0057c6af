#include "base/bundle.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include "base/error.h"
#include "base/exit-code.h"
#include "base/files.h"
#include "base/path.h"
#include "base/table.h"

enum { LARGEST_FILE = 16 * 1024 * 1024 };

static Table data_by_name;

const char *bundle_path(const char *name)
{
    char self[PATH_MAX] = "/proc/self/exe";
#ifdef __APPLE__
    uint32_t size = sizeof self;
    _NSGetExecutablePath(self, &size);
#endif
    const char *program = file_real_path(self);
    /* Nothing lies below a program, so bundle_load() reports one that cannot be found. */
    return path_join(program ? path_parent(program) : self, name);
}

/* A JSON file as its value, and any other as a string. */
static bool load_file(const char *suites, const char *name, const char **error)
{
    const void *mark = pool_mark();
    const char *path = path_join(suites, name);
    Buffer content;
    if (!file_read(path, LARGEST_FILE, &content))
        return error_set(error, "%s: %s; install sandcheck again", path, strerror(errno));
    json_error_t fault = {.text = "it is not UTF-8"};
    json_t *data = text_ends(name, ".json") ? json_loadb(buffer_text(&content), content.length,
                                                         JSON_REJECT_DUPLICATES, &fault)
                                            : json_string(buffer_text(&content));
    if (!data)
        return error_set(error, "%s:%d: %s; install sandcheck again", path, fault.line, fault.text);
    pool_release(content.bytes);
    table_set(&data_by_name, text_slice(name, strlen(name)), data);
    pool_keep_since(mark);
    return true;
}

Strings bundle_data_names(void)
{
    static const char *const required[] = {
        "builtins.json",    "commands.json",       "defaults.json",   "denials.json",
        "phrases.json",     "start-failures.json", "keys.json",       "srt.json",
        "jvm/example.json", "jvm/fixtures.json",   "jvm/ladder.json", "jvm/remedies.json",
        "jvm/signs.json",   "jvm/recipe.txt",      "why.json",        "edits.json",
        "overrides.json",   "places.json",         "messages.json",   "workarounds.json"};
    static const char *const folders[] = {"", "shortfalls/", "jvm/"};
    Strings names = {0};
    for (size_t i = 0; i < COUNT(required); i++)
        LIST_ADD(names, required[i]);
    for (size_t i = 0; i < COUNT(folders); i++) {
        Strings files = folder_list(bundle_path(text_format("suites/%s", folders[i])));
        EACH (file, files) {
            const char *name = text_format("%s%s", folders[i], file);
            bool is_data = text_ends(file, ".json") || text_starts(name, "jvm/");
            if (is_data && file[0] != '.' && !strings_have(names, name))
                LIST_ADD(names, name);
        }
    }
    return names;
}

bool bundle_load(const char **error)
{
    const char *suites = bundle_path("suites");
    Strings names = bundle_data_names();
    EACH (name, names)
        if (!table_get(&data_by_name, name) && !load_file(suites, name, error))
            return false;
    return true;
}

const json_t *bundle_data(const char *name)
{
    const char *error;
    if (!table_get(&data_by_name, name) && !load_file(bundle_path("suites"), name, &error)) {
        fprintf(stderr, "sandcheck: %s\n", error);
        exit(EXIT_INCONCLUSIVE);
    }
    return table_get(&data_by_name, name);
}

json_t *bundle_folder(const char *folder)
{
    const char *path = bundle_path(text_format("suites/%s", folder));
    const Strings names = folder_list(path);
    json_t *files = json_array();
    EACH (name, names)
        json_array_append_new(files, json_load_file(path_join(path, name), 0, NULL));
    return files;
}

json_t *bundle_records(const char *folder)
{
    json_t *records = json_array();
    Strings names = folder_list(bundle_path(text_format("suites/%s", folder)));
    EACH (name, names)
        if (text_ends(name, ".json"))
            json_array_extend(records, (json_t *)bundle_data(text_format("%s/%s", folder, name)));
    return records;
}

const char *bundle_find_program(const char *name)
{
    const char *own = file_find_program(name, getenv("PATH"));
    return own ? own : file_find_program(name, file_real_path(bundle_path("tools/bin")));
}
