#include "snapshot/secret-files.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "snapshot/git.h"

enum { MOST_REPOSITORIES_ASKED = 32 };

typedef struct {
    const SecretKinds *kinds;
    const Snapshot *snapshot;
    Table found;        /* by paths with no link in them */
    Table repositories; /* the top of a checkout to a snapshot that is taken there */
    SecretFiles files;
} SecretFinder;

static void consider(SecretFinder *finder, const SecretKind *kind, const char *path)
{
    const FileFacts *facts = snapshot_target(finder->snapshot, path);
    if (facts->kind != FILE_REGULAR || !facts->size ||
        (kind->most_bytes && facts->size > kind->most_bytes) ||
        !snapshot_allows(finder->snapshot, path, R_OK))
        return;
    const char *real = snapshot_follow(finder->snapshot, path);
    /* Each start of Claude Code makes a new key there, for that session alone. */
    const char *sessions = path_join(finder->snapshot->machine->config, "sessions");
    if (table_get(&finder->found, real) ||
        path_within(real, snapshot_follow(finder->snapshot, sessions)))
        return;
    table_set(&finder->found, real, kind);
    LIST_ADD(finder->files, (SecretFile){path, .kind = kind});
}

/* A name that a variable gives is the store, whatever it looks like. */
static void consider_places(SecretFinder *finder, const SecretKind *kind, const char *known,
                            Strings paths)
{
    const bool is_pattern = known[0] != '$' && strchr(known, '*');
    EACH (path, paths)
        if (!is_pattern || !secret_kinds_excuse(finder->kinds, kind, path_name(path)))
            consider(finder, kind, path);
}

static void search_stores(SecretFinder *finder, const Places *places)
{
    EACH (kind, finder->kinds->files)
        EACH (known, kind->at)
            consider_places(finder, kind, known, places_find(places, known));
}

/* Each look at a Windows drive is slow, so its one listing rules most stores out. */
static void search_windows_profile(SecretFinder *finder, const char *profile)
{
    const Listing *listing = snapshot_listing(finder->snapshot, profile, NULL);
    EACH (name, *listing) {
        const char *top = text_format("~/%s", name.name);
        EACH (kind, finder->kinds->files)
            EACH (known, kind->at)
                if (path_within(known, top))
                    consider_places(finder, kind, known,
                                    places_find_below(finder->snapshot, profile, known + 2));
    }
}

/* The file's path in whichever repository tracks it, or NULL. */
static const char *tracked_name(SecretFinder *finder, const char *path)
{
    const Machine *own = finder->snapshot->machine;
    Machine *there = NEW(Machine);
    const char *error;
    if (!machine_describe(there, own->root, own->platform, path_parent(path), own->environment,
                          &error) ||
        !there->git_root)
        return NULL;
    const Snapshot *snapshot = table_get(&finder->repositories, there->git_root);
    if (!snapshot && finder->repositories.count < MOST_REPOSITORIES_ASKED)
        table_set(&finder->repositories, there->git_root, snapshot = snapshot_take(there));
    return snapshot && git_tracked(snapshot, path).count ? path_below(path, there->git_root) : NULL;
}

static bool has_folder(const char *path, Strings names)
{
    const Strings parts = text_split(path, '/');
    for (size_t i = 0; i + 1 < parts.count; i++)
        if (strings_have(names, parts.items[i]))
            return true;
    return false;
}

/* Projects commit keys for their tests, and templates of their secrets. */
static bool is_sample(SecretFinder *finder, const char *path)
{
    const Strings built = json_strings(json_at(finder->kinds->data, "sampleFolders.always"));
    EACH (part, built)
        if (text_contains(path, part))
            return true;
    const Strings names = json_strings(json_at(finder->kinds->data, "sampleFolders.ifTracked"));
    const char *tracked = has_folder(path, names) ? tracked_name(finder, path) : NULL;
    return tracked && has_folder(tracked, names);
}

/* A committed "rules/secrets.json" is about secrets. One that holds them lies at the top or among
 * configuration, or is hidden, or closed to other users. */
static bool is_namesake(SecretFinder *finder, const SecretKind *kind, const char *path)
{
    const char *tracked = kind->is_common_word ? tracked_name(finder, path) : NULL;
    const Strings folders = json_strings(json_at(finder->kinds->data, "configurationFolders"));
    return tracked && strchr(tracked, '/') && *tracked != '.' && !strstr(tracked, "/.") &&
           !has_folder(text_lower(tracked), folders) &&
           snapshot_target(finder->snapshot, path)->mode & (S_IRGRP | S_IROTH);
}

static void visit(void *context, const OwnFile *file)
{
    SecretFinder *finder = context;
    if (file->kind == FILE_FOLDER)
        return;
    const SecretKind *kind = secret_kinds_match_file(finder->kinds, file->folder, file->name);
    const char *path = kind ? path_join(file->folder, file->name) : NULL;
    if (kind && !(kind->unless_tracked && tracked_name(finder, path)) && !is_sample(finder, path) &&
        !is_namesake(finder, kind, path))
        consider(finder, kind, path);
}

SecretSearch secret_files_find(const SecretKinds *kinds, const Places *places,
                               Strings working_folders)
{
    const Snapshot *snapshot = places->snapshot;
    SecretFinder finder = {kinds, .snapshot = snapshot};
    if (snapshot->machine->git_root)
        table_set(&finder.repositories, snapshot->machine->git_root, snapshot);
    search_stores(&finder, places);
    if (snapshot->machine->platform == PLATFORM_WSL2) {
        const Strings profiles =
            places_find_below(snapshot, json_text(kinds->data, "windowsProfiles"), "*");
        EACH (profile, profiles)
            search_windows_profile(&finder, profile);
    }
    const SearchGaps gaps = own_files_walk(snapshot, working_folders, visit, &finder);
    return (SecretSearch){finder.files, gaps};
}
