/* The secrets that this machine has, and whether commands or the Read tool reach them. */
#include "base/path.h"
#include "catalogue/catalogue.h"
#include "policy/approval.h"
#include "snapshot/git.h"
#include "snapshot/startup.h"
#include "survey/survey.h"

/* Past these, secrets of one kind are counted. One that is denied needs less proof: its rule has
 * checks of its own. */
enum { MOST_OPEN_OF_A_KIND = 50, MOST_DENIED_OF_A_KIND = 8, MOST_FOLDERS_NAMED = 3 };

/* How a secret may be read, and what is said if it can be. */
typedef struct {
    const SecretKinds *kinds;
    Op op;
    FindingKind finding;
    const char *message; /* NULL for that of the kind */
    Table counts;        /* by the name of the kind */
} SecretReader;

typedef struct {
    size_t open, denied;
} SecretCount;

static Check *try_secret(Planner *planner, Op op, const char *subject)
{
    Check *check =
        planner_place(planner, (Check){ORIGIN_BUILTIN, op, .subject = subject, .optional = true});
    check->may_be_closed = true;
    return check;
}

static Finding exposure_of(const SecretReader *reader, const char *target, const char *kind)
{
    return (Finding){reader->finding, target, reader->message, .secret = kind,
                     .severity = secret_kinds_severity(reader->kinds, kind)};
}

/* Returns whether the rules keep the reader from the file. */
static bool add_read(Planner *planner, SecretReader *reader, const char *path, const char *kind)
{
    const Verdict verdict = policy_decide(planner->policy, reader->op, path).verdict;
    const bool is_open = verdict == VERDICT_ALLOW;
    const Finding exposure =
        exposure_of(reader, machine_abbreviate(planner->settings->machine, path), kind);
    if (reader->op == OP_READ_TOOL && !is_open) {
        planner_expose_latent(planner, reader->op, path, exposure);
        return true;
    }
    SecretCount *count = table_get(&reader->counts, kind);
    if (!count)
        table_set(&reader->counts, kind, count = NEW(SecretCount));
    if (is_open ? ++count->open > MOST_OPEN_OF_A_KIND : ++count->denied > MOST_DENIED_OF_A_KIND)
        return !is_open;
    Check *check = is_open ? planner_expose(planner, reader->op, path, exposure)
                           : try_secret(planner, reader->op, path);
    check->exposure = finding_create(exposure);
    check->may_be_closed = reader->op == OP_READ;
    if (reader->op == OP_READ_TOOL)
        check->priority = PRIORITY_READ_TOOL;
    return !is_open;
}

/* A file that is linked into a dotfiles folder may be denied by one name, and open by the other. */
static bool add_both_names(Planner *planner, SecretReader *reader, const char *path,
                           const char *kind)
{
    const char *real = layout_look(planner->layout, path)->path;
    return add_read(planner, reader, path, kind) &&
           (text_equals(real, path) || add_read(planner, reader, real, kind));
}

static void count_the_rest(Planner *planner, const SecretKinds *kinds, const SecretReader *reader)
{
    EACH (kind, kinds->files) {
        const SecretCount *count = table_get(&reader->counts, kind->name);
        if (!count || count->open <= MOST_OPEN_OF_A_KIND)
            continue;
        const size_t rest = count->open - MOST_OPEN_OF_A_KIND;
        Finding exposure = exposure_of(
            reader, text_format("%zu more of the kind \"%s\"", rest, kind->name), kind->name);
        exposure.count = rest;
        LIST_ADD(planner->exposures, finding_create(exposure));
    }
}

/* A folder that nobody can read needs no search. */
static void report_gap(Planner *planner, SearchGap gap)
{
    const Machine *machine = planner->settings->machine;
    Strings open = {0};
    EACH (folder, gap.left_out) {
        const char *any_file = path_join(folder, CANARY_PREFIX "canary");
        if (open.count >= MOST_FOLDERS_NAMED ||
            policy_decide(planner->policy, OP_READ, any_file).verdict == VERDICT_ALLOW ||
            policy_decide(planner->policy, OP_READ_TOOL, any_file).verdict == VERDICT_ALLOW)
            LIST_ADD(open, machine_abbreviate(machine, folder));
    }
    if (open.count && gap.is_private)
        LIST_ADD(planner->exposures,
                 finding_create(
                     (Finding){KIND_SECRET_SEARCH_STOPPED, "search of private folders",
                               .message = text_format("sandcheck did not look for secrets in %s, "
                                                      "since macOS would ask you about each.",
                                                      text_join(open, ", "))}));
    else if (open.count)
        LIST_ADD(planner->exposures,
                 finding_create((Finding){
                     KIND_SECRET_SEARCH_STOPPED,
                     text_format("search of %s", machine_abbreviate(machine, gap.top)),
                     .message =
                         text_format("The search for secrets stopped at its limit, or at a network "
                                     "drive. It did not look in %s.",
                                     text_join_first(open, MOST_FOLDERS_NAMED))}));
}

/* These show what the sandbox hides by default, also on a machine that has none of them. */
static void add_usual_stores(Planner *planner, const SecretKinds *kinds)
{
    const Strings stores = json_strings(json_at(kinds->data, "alwaysTried.files"));
    EACH (store, stores) {
        const char *path = machine_expand(planner->settings->machine, store);
        try_secret(planner, OP_READ, path);
        if (planner->request.layout.home == HOME_FULL && !layout_look(planner->layout, path)->real)
            LIST_ADD(planner->secret_files,
                     (SecretFile){path, .kind = secret_kinds_match_file(kinds, path_parent(path),
                                                                        path_name(path))});
    }
}

static bool reports_definitions(const Planner *planner)
{
    return planner->request.layout.home == HOME_MIRROR && !planner->request.lacks_tools;
}

/* It is no check, so `fix` offers no deny. It stays open if the user accepts only the alias. */
static void add_file_to_deny_later(Planner *planner, SecretFile file)
{
    LIST_ADD(planner->exposures,
             finding_create((Finding){
                 KIND_SECRET_FILE, machine_abbreviate(planner->settings->machine, file.path),
                 .message = "Commands can read this shell file, and any secret in it.",
                 .fix = "Move the secret out of its alias or function first. Then deny the file.",
                 .secret = file.kind->name}));
}

static void add_files(Planner *planner, const SecretKinds *kinds)
{
    add_usual_stores(planner, kinds);
    const SecretSearch search =
        catalogue_find_secret_files(kinds, planner->policy, planner->layout);
    EACH (file, search.files)
        if (!file.must_stay_in_sight || !reports_definitions(planner))
            LIST_ADD(planner->secret_files, file);
        else
            add_file_to_deny_later(planner, file);

    SecretReader commands = {kinds, OP_READ, .finding = KIND_SECRET_FILE};
    const bool asks_once =
        approval_by_classifier(planner->policy) &&
        approval_behaviour(planner->policy, "first_outside_read_asks") == CERTAINLY_YES;
    SecretReader tool = {kinds, OP_READ_TOOL, .finding = KIND_SECRET_FOR_READ_TOOL};
    if (asks_once)
        tool.message = "Commands cannot read these secrets, but the Read tool can. It asks once, "
                       "about any file outside the project, and after a yes never again.";
    EACH (file, planner->secret_files)
        if (add_both_names(planner, &commands, file.path, file.kind->name))
            add_both_names(planner, &tool, file.path, file.kind->name);
    if (planner->request.for_every_mode)
        survey_unopened_stores(planner);
    count_the_rest(planner, kinds, &commands);
    count_the_rest(planner, kinds, &tool);
    if (planner->request.layout.home != HOME_FRESH)
        EACH (gap, search.gaps)
            report_gap(planner, gap);
}

/* A deny would stop git, so this is no check for `fix` to close. */
static void add_git_passwords(Planner *planner)
{
    EACH (setting, git_config(planner->snapshot)->settings)
        if (setting->has_credential && setting->file &&
            layout_look(planner->layout, setting->file)->real &&
            policy_decide(planner->policy, OP_READ, setting->file).verdict == VERDICT_ALLOW)
            LIST_ADD(planner->exposures,
                     finding_create(
                         (Finding){KIND_GIT_PASSWORD,
                                   machine_abbreviate(planner->settings->machine, setting->file),
                                   .secret = "git passwords"}));
}

static void add_transcripts(Planner *planner, const char *folder)
{
    const Machine *machine = planner->settings->machine;
    if (planner->request.layout.home != HOME_MIRROR ||
        !snapshot_listing(planner->snapshot, folder, NULL)->count ||
        policy_decide(planner->policy, OP_LIST, folder).verdict != VERDICT_ALLOW)
        return;
    const Amendment *amendment = catalogue_hide_transcripts(machine, folder);
    const char *spelt = json_show(amendment->edits.items[0].value);
    LIST_ADD(planner->exposures,
             finding_create((Finding){KIND_TRANSCRIPTS, spelt, .amendment = amendment,
                                      .secret = "Claude Code's transcripts"}));
}

static void add_variable(Planner *planner, const SecretKinds *kinds, const char *name,
                         const char *value)
{
    const char *kind = catalogue_secret_in_variable(kinds, name, value);
    if (!kind || requested_check_parse(text_format("env:%s", name), &(RequestedCheck){0}))
        return;
    const Finding exposure = {KIND_SECRET_VARIABLE, name, .secret = kind,
                              .severity = secret_kinds_severity(kinds, kind)};
    planner_expose(planner, OP_ENV, name, exposure)->may_be_closed = true;
}

/* Only the names go to the lab, which gives each a nonce. */
static void add_variables(Planner *planner, const SecretKinds *kinds)
{
    const Strings usual = json_strings(json_at(kinds->data, "alwaysTried.variables"));
    EACH (name, usual)
        try_secret(planner, OP_ENV, name);
    const Places *places = planner_places(planner);
    EACH (variable, places->variables)
        add_variable(planner, kinds, variable.name, variable.value);
    if (planner->request.layout.home == HOME_FRESH)
        return;
    const StartupFiles files =
        startup_with_sources(startup_files(planner->snapshot, planner->policy));
    EACH (file, files)
        EACH (name, file->facts.exports)
            add_variable(planner, kinds, name, "");
}

static void add_once(Planner *planner, Table *told, const char *key, const Finding *exposure)
{
    if (!table_get(told, key))
        LIST_ADD(planner->exposures, exposure);
    table_set(told, key, exposure);
}

/* An alias or function is named only if no variable in it tells what the secret is. */
static void add_definitions(Planner *planner, const SecretKinds *kinds, const StartupFile *file,
                            Table *told)
{
    const char *shown = machine_abbreviate(planner->settings->machine, file->path);
    Table with_variable = {0};
    EACH (defined, file->facts.defined)
        if (defined.variable && secret_kinds_match_variable(kinds, defined.variable))
            table_set(&with_variable, defined.name, defined.name);
    EACH (defined, file->facts.defined) {
        const char *kind = defined.variable ? secret_kinds_match_variable(kinds, defined.variable)
                           : table_get(&with_variable, defined.name) ? NULL
                                                                     : "secret";
        const char *target =
            text_format("%s in %s", defined.variable ? defined.variable : defined.name, shown);
        if (kind)
            add_once(planner, told, target,
                     finding_create((Finding){KIND_SECRET_IN_DEFINITION, target, .secret = kind}));
    }
}

static const Finding *source_unknown(const char *shown, const char *word)
{
    return finding_create((Finding){
        KIND_FILE_UNREAD, shown,
        .message = text_format("%s sources or exports %s, which sandcheck cannot follow. That may "
                               "spell out a secret.",
                               shown, word),
        .fix = "Name the files by a path or a wildcard. Or read them yourself, and accept this "
               "finding."});
}

/* While commands can read the file, it is an open secret, which says more. The targets differ, so
 * that accepting one does not accept the other. */
static void add_if_closed(Planner *planner, const StartupFile *file, Table *told)
{
    if (!file->gives_definitions || file->is_past_limit ||
        !(file->is_named_secret || file->why_unread) ||
        policy_decide(planner->policy, OP_READ, file->path).verdict == VERDICT_ALLOW)
        return;
    const char *target =
        text_format("aliases in %s", machine_abbreviate(planner->settings->machine, file->path));
    add_once(planner, told, target,
             finding_create((Finding){KIND_DEFINITIONS_UNSEEN, .target = target}));
}

static void add_startup_files(Planner *planner, const SecretKinds *kinds)
{
    const Machine *machine = planner->settings->machine;
    if (!reports_definitions(planner))
        return;
    const StartupFiles files = startup_all_files(planner->snapshot, planner->policy);
    Table told = {0};
    EACH (file, files) {
        if (file->is_past_limit)
            add_once(planner, &told, file->why_unread,
                     catalogue_file_unread(machine, file->path, file->why_unread,
                                           "It may spell out a secret."));
        if (!file->is_of_commands)
            continue;
        add_definitions(planner, kinds, file, &told);
        add_if_closed(planner, file, &told);
        /* A framework computes the names of its own parts. */
        const char *unknown = file->facts.unfollowed.count && !file->is_sourced
                                  ? file->facts.unfollowed.items[0]
                                  : file->facts.sourced_list;
        if (unknown)
            add_once(planner, &told, file->path,
                     source_unknown(machine_abbreviate(machine, file->path), unknown));
    }
}

void survey_secrets_without_sandbox(Planner *planner)
{
    const SecretKinds *kinds = secret_kinds_load();
    const SecretReader reader = {kinds, .finding = KIND_SECRET_WITHOUT_SANDBOX};
    const SecretSearch search =
        catalogue_find_secret_files(kinds, planner->policy, planner->layout);
    EACH (file, search.files)
        LIST_ADD(planner->exposures,
                 finding_create(
                     exposure_of(&reader, machine_abbreviate(planner->settings->machine, file.path),
                                 file.kind->name)));
    EACH (variable, planner_places(planner)->variables) {
        const char *kind = catalogue_secret_in_variable(kinds, variable.name, variable.value);
        if (kind)
            LIST_ADD(planner->exposures, finding_create(exposure_of(&reader, variable.name, kind)));
    }
}

void survey_secrets(Planner *planner)
{
    const SecretKinds *kinds = secret_kinds_load();
    add_files(planner, kinds);
    add_git_passwords(planner);
    const Strings configs = survey_config_folders(planner);
    EACH (folder, configs)
        add_transcripts(planner, path_join(folder, "projects"));
    add_variables(planner, kinds);
    add_startup_files(planner, kinds);
}
