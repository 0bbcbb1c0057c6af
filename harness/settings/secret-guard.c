#include "settings/secret-guard.h"

#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#include "base/bundle.h"
#include "base/files.h"
#include "base/path.h"
#include "settings/secret-kinds.h"

/* A known place of a secret on one machine. */
typedef struct {
    const SecretKind *kind;
    const char *folder, *pattern; /* the pattern is for what lies below the folder */
} SecretStore;

struct SecretGuard {
    const Machine *machine;
    const SecretKinds *kinds;
    LIST_OF(SecretStore) stores;
};

static void add_store(SecretGuard *guard, const SecretKind *kind, const char *folder,
                      const char *rest)
{
    LIST_ADD(guard->stores, (SecretStore){kind, folder, rest + strspn(rest, "/")});
}

static void add_moved_stores(SecretGuard *guard, const char *assignment)
{
    const char *name = text_slice(assignment, strcspn(assignment, "="));
    const char *moves = json_text(bundle_data("moves.json"), name);
    const Strings values = text_split(text_after(assignment + strlen(name), "="), ':');
    EACH (kind, guard->kinds->files)
        EACH (known, kind->at) {
            const char *rest = secret_kinds_place_below(known, name, moves);
            for (size_t i = 0; rest && i < values.count; i++)
                add_store(guard, kind, machine_expand(guard->machine, values.items[i]), rest);
        }
}

const SecretGuard *secret_guard_create(const Machine *machine)
{
    SecretGuard *guard = NEW(SecretGuard);
    *guard = (SecretGuard){machine, .kinds = secret_kinds_load()};
    EACH (kind, guard->kinds->files)
        EACH (known, kind->at)
            if (*known == '/')
                add_store(guard, kind, "/", known);
            else if (*known != '$')
                add_store(guard, kind, *known == '~' ? machine->home : machine->project, known + 1);
    /* Only a path can name a store, and most variables hold none. */
    EACH (assignment, machine->environment)
        if (strpbrk(assignment, "/."))
            add_moved_stores(guard, assignment);
    return guard;
}

static bool is_in_store(const SecretGuard *guard, SecretStore store, const char *path)
{
    const char *below = path_below(path, store.folder);
    return below && fnmatch(store.pattern, below, FNM_PATHNAME) == 0 &&
           !(strchr(store.pattern, '*') &&
             secret_kinds_excuse(guard->kinds, store.kind, path_name(path)));
}

const SecretKind *secret_guard_kind(const SecretGuard *guard, const char *path)
{
    EACH (store, guard->stores)
        if (is_in_store(guard, store, path))
            return store.kind;
    return secret_kinds_match_file(guard->kinds, path_parent(path), path_name(path));
}

/* A store may itself be a link into a dotfiles folder, where its name says nothing. */
static const char *name_in_store(const SecretGuard *guard, SecretStore store, const char *disk_path)
{
    const Machine *machine = guard->machine;
    const char *name = NULL;
    Buffer folder = {0};
    for (const char *at = store.folder; *at; at++)
        buffer_format(&folder, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    glob_t found = {0};
    glob(machine_disk_path(machine, path_join(buffer_text(&folder), store.pattern)), GLOB_NOSORT,
         NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && !name; i++) {
        const char *path = found.gl_pathv[i] + strlen(machine->root);
        if (is_in_store(guard, store, path) && file_is_same(disk_path, found.gl_pathv[i]))
            name = text_format("%s", path);
    }
    globfree(&found);
    return name;
}

static const char *read_link(void *machine, const char *path)
{
    return file_link_target(machine_disk_path(machine, path));
}

static const char *follow(const Machine *machine, const char *path)
{
    return path_follow(path, read_link, (void *)machine);
}

static const char *describe(const Machine *machine, const char *path, const char *secret,
                            const SecretKind *kind)
{
    return text_equals(path, secret) ? text_format("it is a secret (%s)", kind->name)
                                     : text_format("it leads to %s, a secret (%s)",
                                                   machine_abbreviate(machine, secret), kind->name);
}

static const char *find_refusal(const Machine *machine, const char *path, GuardedSecrets guarded)
{
    const char *real = follow(machine, path), *disk_path = machine_disk_path(machine, real);
    struct stat status;
    if (stat(disk_path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size ||
        json_lists(json_object_get(bundle_data("secrets.json"), "alwaysOpened"), path_name(real)))
        return NULL;
    const bool has_one_name = text_equals(real, path) && status.st_nlink == 1;
    if (has_one_name && guarded == GUARD_OTHER_SECRETS)
        return NULL;
    const SecretGuard *guard = secret_guard_create(machine);
    const SecretKind *named = secret_guard_kind(guard, path);
    if (named && guarded == GUARD_EVERY_SECRET)
        return describe(machine, path, path, named);
    if (has_one_name)
        return NULL;
    const SecretKind *kind = secret_guard_kind(guard, real);
    if (kind && kind != named)
        return describe(machine, path, real, kind);
    EACH (store, guard->stores) {
        const char *name = store.kind == named ? NULL : name_in_store(guard, store, disk_path);
        if (name)
            return describe(machine, path, name, store.kind);
    }
    return NULL;
}

const char *secret_guard_refusal(const Machine *machine, const char *path, GuardedSecrets guarded)
{
    const void *mark = pool_mark();
    const char *refusal =
        find_refusal(machine, *path == '/' ? path : path_join(file_real_path("."), path), guarded);
    const void *end = pool_mark();
    const char *kept = refusal ? text_format("%s", refusal) : NULL;
    pool_release_between(mark, end);
    return kept;
}

bool secret_guard_read(const Machine *machine, const char *path, GuardedSecrets guarded,
                       size_t limit, Buffer *content)
{
    *content = (Buffer){0};
    if (!secret_guard_refusal(machine, path, guarded))
        return file_read(machine_disk_path(machine, *machine->root && *path == '/'
                                                        ? follow(machine, path)
                                                        : path),
                         limit, content);
    errno = EPERM;
    return false;
}
