/* Claude Code's account file, ~/.claude.json, and what else it keeps of the user's. */
#include <unistd.h>

#include "base/bundle.h"
#include "base/path.h"
#include "catalogue/catalogue.h"
#include "policy/paths.h"
#include "settings/scopes.h"
#include "snapshot/running.h"
#include "survey/survey.h"

#define ACCOUNT_FOLDER ".claude-account"

Strings survey_config_folders(const Planner *planner)
{
    const Machine *machine = planner->settings->machine;
    Strings folders = {0};
    LIST_ADD(folders, machine->config);
    const Listing *home = snapshot_listing(planner->snapshot, machine->home, NULL);
    EACH (file, *home) {
        const char *path =
            text_starts(file.name, ".claude") ? path_join(machine->home, file.name) : NULL;
        if (path && machine_is_config_folder(machine, path) && !strings_have(folders, path))
            LIST_ADD(folders, path);
    }
    return folders;
}

/* Many machines have these, and only opening them would tell whether they hold a secret. So no
 * report names them, and hardening, which costs nothing here, hides them all the same. */
void survey_unopened_stores(Planner *planner)
{
    const Machine *machine = planner->settings->machine;
    const char *account = machine_account_file(machine);
    Strings stores = {0};
    LIST_ADD(stores, account);
    const Strings folders = survey_config_folders(planner),
                  names =
                      json_strings(json_object_get(bundle_data("places.json"), "inConfigFolder"));
    EACH (folder, folders)
        EACH (name, names)
            if (!text_equals(path_join(folder, name), account))
                LIST_ADD(stores, path_join(folder, name));
    const Strings others =
        json_strings(json_object_get(bundle_data("places.json"), "ofOtherPrograms"));
    EACH (other, others)
        LIST_ADD(stores, machine_expand(machine, other));
    /* Older releases kept their copies beside it. */
    const Listing *beside = snapshot_listing(planner->snapshot, path_parent(account), NULL);
    EACH (file, *beside)
        if (catalogue_lists("accountCopies", file.name))
            LIST_ADD(stores, path_join(path_parent(account), file.name));
    EACH (path, stores) {
        const char *store = machine_abbreviate(machine, path);
        if (layout_look(planner->layout, path)->real &&
            policy_decide(planner->policy, OP_READ, path).verdict == VERDICT_ALLOW)
            LIST_ADD(planner->exposures,
                     finding_create((Finding){KIND_SECRET_FILE, store, .op = OP_READ,
                                              .subject = path, .is_latent = true}));
    }
}

/* Another tool may have put a file in the place of the link, and left the older file behind. */
static UserStep choose_move(const Snapshot *snapshot, const char *path)
{
    UserStep move = {USER_STEP_MOVE, path, ACCOUNT_FOLDER "/claude.json"};
    for (int number = 2; snapshot_file(snapshot, user_step_destination(move))->kind != FILE_MISSING;
         number++)
        move.moved_to = text_format(ACCOUNT_FOLDER "/claude-%d.json", number);
    return move;
}

/* NULL where it is the user's to do. The folder's rule has to bind the Read tool in every project,
 * or the move would open the file to that tool. */
static const Amendment *move_into_denied_folder(const Planner *planner, const char *path)
{
    const Snapshot *snapshot = planner->snapshot;
    const Machine *machine = planner->settings->machine;
    const SettingsFile *user = scopes_user_file(machine, planner->settings->files);
    const char *around = snapshot_follow(snapshot, path_parent(path));
    const UserStep move = choose_move(snapshot, path_join(around, path_name(path)));
    const char *folder = path_parent(user_step_destination(move));
    const FileKind kind = snapshot_file(snapshot, folder)->kind;
    /* The settings may have lost the rule since an earlier move. */
    const bool is_moved = text_equals(path_parent(snapshot_follow(snapshot, path)), folder);
    if ((snapshot_file(snapshot, move.subject)->kind == FILE_LINK && !is_moved) ||
        user->is_candidate || (kind != FILE_MISSING && kind != FILE_FOLDER) ||
        !snapshot_allows(snapshot, around, W_OK) || planner->request.layout.home == HOME_FRESH ||
        paths_find(planner->policy, EFFECT_MASK, path) ||
        policy_switch(planner->policy, KEY_ALLOW_MANAGED_PERMISSION_RULES_ONLY))
        return NULL;
    const char *in_home = path_below(folder, snapshot_follow(snapshot, machine->home));
    Amendment *amendment = NEW(Amendment);
    LIST_ADD(amendment->edits,
             (Edit){EDIT_APPEND, user->label, KEY_DENY_RULES,
                    .value = json_from_text(in_home ? text_format("Read(~/%s)", in_home)
                                                    : text_format("Read(/%s)", folder))});
    if (kind == FILE_MISSING)
        LIST_ADD(amendment->steps, (UserStep){USER_STEP_CREATE_FOLDER, .subject = folder});
    if (!is_moved)
        LIST_ADD(amendment->steps, move);
    return amendment;
}

/* On Linux a deny is a mount on the file, and ends when a new file takes its name. A person's
 * session does that to the account file during most commands; a lab's does not. */
void survey_account_file(Planner *planner)
{
    const Policy *policy = planner->policy;
    const Machine *machine = policy->settings->machine;
    const char *path = machine_account_file(machine), *real = policy_follow(policy, path);
    const Decision decision = policy_decide(policy, OP_READ, path);
    const bool is_there = snapshot_target(planner->snapshot, path)->kind == FILE_REGULAR;
    if (machine->platform == PLATFORM_MACOS || decision.verdict != VERDICT_DENY ||
        !decision.entry || (!is_there && !planner->request.for_every_project) ||
        policy_decide(policy, OP_READ, path_join(path_parent(real), "any")).verdict ==
            VERDICT_DENY ||
        running_has_own_mount_at(planner->snapshot, path))
        return;
    const char *shown = machine_abbreviate(machine, path);
    const char *fix = text_format("Move it into a folder of its own, put a link to it at %s, and "
                                  "add Read(FOLDER) to " KEY_DENY_RULES ".",
                                  shown);
    const Amendment *amendment = move_into_denied_folder(planner, path);
    /* Claude Code creates a missing one at its next start. */
    if (!is_there || text_starts(decision.entry->name, "sandbox.")) {
        if (is_there || amendment)
            LIST_ADD(planner->exposures,
                     finding_create((Finding){KIND_REPLACED_FILE, shown, .fix = fix, decision.entry,
                                              amendment, .is_latent = !is_there}));
        return;
    }
    Finding *problem =
        problem_create(KIND_RULE_ON_REPLACED_FILE, decision.entry,
                       text_format("This rule stops the Read tool. But a running command can "
                                   "read %s each time that Claude Code saves it.",
                                   shown),
                       fix);
    problem->amendment = amendment;
    LIST_ADD(planner->problems, problem);
}
