#include "catalogue/known-places.h"

#include "base/bundle.h"
#include "base/path.h"
#include "base/secret-text.h"
#include "catalogue/outside-code.h"
#include "snapshot/mcp-servers.h"
#include "snapshot/startup.h"

static const json_t *known(const char *list)
{
    return json_object_get(bundle_data("places.json"), list);
}

Strings catalogue_names(const char *list)
{
    return json_strings(known(list));
}

bool catalogue_lists(const char *list, const char *name)
{
    return json_lists_pattern_for(known(list), name);
}

bool catalogue_variable_names_code(const Snapshot *snapshot, const char *name, const char *value)
{
    return catalogue_lists("codeVariables", name) ||
           outside_code_of_variable(snapshot, name, value).count;
}

const char *catalogue_secret_in_variable(const SecretKinds *secrets, const char *name,
                                         const char *value)
{
    const char *kind = secret_kinds_match_variable(secrets, name);
    bool has_credential = false;
    secret_kinds_remove_user(value, &has_credential);
    return !kind && has_credential && machine_may_plant_variable(name) ? "address with a password"
                                                                       : kind;
}

static void add_holder(SecretSearch *found, const Layout *layout, SecretFile holder)
{
    EACH (file, found->files)
        if (text_equals(file.path, holder.path))
            return;
    if (layout_look(layout, holder.path)->real)
        LIST_ADD(found->files, holder);
}

/* A draft has no source, and will be saved there. */
static bool is_at_its_place(const SettingsFile *file)
{
    return file->source ? text_equals(file->source, file->path) : file->path && !file->is_candidate;
}

/* The answer "always" to a prompt saves the whole command as a rule, with any token in it. */
static bool spells_a_secret(const SecretKinds *secrets, const Entry *entry)
{
    const char *name = text_after(entry->name, "env."), *value = json_string_value(entry->value);
    if (!value || !*value)
        return false;
    return name ? catalogue_secret_in_variable(secrets, name, value) != NULL
                : text_equals(entry->name, KEY_ALLOW_RULES) && secret_text_has_token(value);
}

SecretSearch catalogue_find_secret_files(const SecretKinds *secrets, const Policy *policy,
                                         const Layout *layout)
{
    static const SecretKind shell_file = {.name = "shell file that sets a secret"};
    static const SecretKind settings_file = {.name = "settings file that sets a secret"};
    const SecretSearch all = secret_files_find(
        secrets, places_of_settings(layout->snapshot, policy->settings), policy->working_folders);
    SecretSearch found = {.gaps = all.gaps};
    EACH (file, all.files)
        if (layout_look(layout, file.path)->real)
            LIST_ADD(found.files, file);
    /* A deny on a variable is of little use while its value stands in a file that commands read. */
    const StartupFiles files = startup_all_files(layout->snapshot, policy);
    EACH (file, files) {
        bool holds_secret = file->is_named_secret || file->facts.has_secret_shape;
        EACH (name, file->facts.literals)
            holds_secret = holds_secret || secret_kinds_match_variable(secrets, name);
        bool defines_secret = false;
        EACH (defined, file->facts.defined)
            defines_secret |=
                !defined.variable || secret_kinds_match_variable(secrets, defined.variable);
        if (holds_secret)
            add_holder(
                &found, layout,
                (SecretFile){file->path, &shell_file,
                             defines_secret && file->is_of_commands && file->closes_if_denied});
    }
    EACH (entry, policy->settings->entries)
        if (entry->file && is_at_its_place(entry->file) && spells_a_secret(secrets, entry))
            add_holder(&found, layout, (SecretFile){entry->file->path, .kind = &settings_file});
    const Strings servers = mcp_servers_files_with_token(layout->snapshot);
    EACH (path, servers)
        add_holder(&found, layout, (SecretFile){path, .kind = &settings_file});
    return found;
}

static void add_path(const Catalogue *catalogue, Strings *list, const char *path)
{
    const char *real = snapshot_follow(catalogue->snapshot, path_join("/", path));
    if (!strings_have(*list, real))
        LIST_ADD(*list, real);
}

static void add_known(const Catalogue *catalogue, Strings *list, const json_t *places)
{
    const Strings names = json_strings(places);
    EACH (name, names) {
        const Strings paths = name[0] == '/' ? (Strings){.items = &name, .count = 1}
                                             : places_find(catalogue->places, name);
        EACH (path, paths)
            add_path(catalogue, list, path);
    }
}

/* The places in the home that `part` of a profile names, in checks that start with `prefix`. */
static void add_from_profile(const Catalogue *catalogue, Strings *list, const json_t *part,
                             const char *prefix)
{
    const JsonItems items = json_items(part);
    EACH (item, items) {
        const char *place = text_after(json_text(item, "check"), prefix);
        if (text_starts(place, "~/"))
            add_known(catalogue, list, json_string(place));
    }
}

static void add_profiles(Catalogue *catalogue)
{
    const JsonItems profiles = json_items(bundle_folder("profiles"));
    EACH (profile, profiles) {
        const json_t *forbidden = json_object_get(profile, "mustNot");
        add_from_profile(catalogue, &catalogue->caches, json_object_get(profile, "must"), "write:");
        add_from_profile(catalogue, &catalogue->secrets, forbidden, "read:");
        add_from_profile(catalogue, &catalogue->code, forbidden, "write:");
    }
}

static void add_shared_folders(Catalogue *catalogue)
{
    add_known(catalogue, &catalogue->shared, known("sharedFolders"));
    for (const char *folder = catalogue->machine->home; folder[1]; folder = path_parent(folder))
        add_path(catalogue, &catalogue->shared, folder);
    for (const char *folder = catalogue->machine->project; folder[1];)
        add_path(catalogue, &catalogue->shared, folder = path_parent(folder));
    add_known(catalogue, &catalogue->cache_homes, known("cacheHomes"));
    add_known(catalogue, &catalogue->program_homes, known("programHomes"));
    EACH (folder, catalogue->program_homes)
        add_path(catalogue, &catalogue->shared, folder);
}

static void add_toolchains(Catalogue *catalogue)
{
    const JsonItems records = json_items(json_object_get(bundle_data("work.json"), "toolchains"));
    EACH (record, records)
        add_known(catalogue, &catalogue->toolchains, json_object_get(record, "programs"));
    add_known(catalogue, &catalogue->toolchains, known("installedLibraries"));
    add_known(catalogue, &catalogue->caches, known("caches"));
}

static void add_secrets(Catalogue *catalogue)
{
    /* Whatever the release, which may hide none of them. */
    const JsonItems records = json_items(json_object_get(bundle_data("defaults.json"), "paths"));
    EACH (record, records) {
        const Strings paths = json_strings(json_object_get(record, "paths"));
        EACH (path, paths)
            if (text_equals(json_text(record, "effect"), "hide") && path[0] == '~' && path[1])
                add_known(catalogue, &catalogue->secrets, json_string(path));
    }
    const SecretSearch search =
        catalogue_find_secret_files(catalogue->secret_kinds, catalogue->policy, catalogue->layout);
    EACH (file, search.files)
        add_path(catalogue, &catalogue->secrets, file.path);
}

/* Nothing counts as open, so that the walk leaves nothing out. */
static bool note_code(CodeWalk *walk, const char *path, bool is_folder, CodeFinding finding)
{
    (void)finding;
    Catalogue *catalogue = walk->context;
    add_path(catalogue, &catalogue->code, path);
    const Strings links = is_folder ? outside_code_links_in(walk->snapshot, path) : (Strings){0};
    EACH (link, links)
        add_path(catalogue, &catalogue->code, link);
    return false;
}

static void add_code(Catalogue *catalogue)
{
    Strings *code = &catalogue->code;
    EACH (folder, catalogue->toolchains)
        add_path(catalogue, code, folder);
    add_known(catalogue, code, known("runsOutside"));
    /* Also of programs that are not installed yet. */
    const JsonItems groups =
        json_items(json_object_get(bundle_data("outside-code.json"), "startUp"));
    EACH (group, groups)
        add_known(catalogue, code, json_object_get(group, "at"));
    add_path(catalogue, code, catalogue->machine->config);
    const Strings protected[] = {outside_code_protected(catalogue->machine, true),
                                 outside_code_protected(catalogue->machine, false)};
    for (size_t i = 0; i < COUNT(protected); i++)
        EACH (path, protected[i])
            add_path(catalogue, code, path);
    outside_code_walk(&(CodeWalk){catalogue->snapshot, catalogue->policy, catalogue->layout,
                                  note_code, catalogue, .exposures = NEW(Findings)});
}

void catalogue_fill(Catalogue *catalogue)
{
    if (catalogue->places)
        return;
    catalogue->places = places_of_settings(catalogue->snapshot, catalogue->policy->settings);
    catalogue->secret_kinds = secret_kinds_load();
    add_shared_folders(catalogue);
    add_profiles(catalogue);
    add_toolchains(catalogue);
    add_secrets(catalogue);
    add_code(catalogue);
}

Catalogue *catalogue_create(const Snapshot *snapshot, const Policy *policy, const Layout *layout)
{
    Catalogue *catalogue = NEW(Catalogue);
    *catalogue = (Catalogue){snapshot, policy, layout, .machine = policy->settings->machine};
    return catalogue;
}

Strings catalogue_secret_files(Catalogue *catalogue)
{
    catalogue_fill(catalogue);
    return catalogue->secrets;
}

const Amendment *catalogue_hide_transcripts(const Machine *machine, const char *folder)
{
    const char *spelt = machine_from_home(machine, folder);
    Amendment *amendment = NEW(Amendment);
    LIST_ADD(amendment->edits, (Edit){EDIT_APPEND, .key = KEY_DENY_READ, json_from_text(spelt)});
    LIST_ADD(amendment->edits,
             (Edit){EDIT_APPEND, .key = KEY_ASK_RULES,
                    json_from_text(
                        text_format("Read(%s%s/**/*.jsonl)", *spelt == '/' ? "/" : "", spelt))});
    return amendment;
}
