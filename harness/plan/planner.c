#include "plan/planner.h"

#include "base/bundle.h"
#include "base/path.h"
#include "plan/base-layout.h"
#include "policy/approval.h"
#include "policy/credentials.h"

/* Every lab has the shape of every rule's path, whichever checks it runs. */
static DraftRound *start_round(Planner *planner, Layout *layout)
{
    EACH (folder, planner->granted_folders)
        layout_plant(layout, folder, FILE_FOLDER);
    EACH (rule, planner->meant->paths->all)
        layout_add(layout, rule->written);
    EACH (rule, planner->meant->permissions)
        if (rule->pattern.base)
            layout_add(layout, rule->pattern.base);
    DraftRound *round = NEW(DraftRound);
    round->layout = layout;
    LIST_ADD(planner->rounds, round);
    return round;
}

DraftRound *planner_add_round(Planner *planner)
{
    return start_round(planner, base_layout_create(planner->settings, planner->snapshot,
                                                   &planner->request, &planner->programs));
}

Planner *planner_create(const Settings *settings, const Snapshot *snapshot, PlanRequest request)
{
    Planner *planner = NEW(Planner);
    *planner = (Planner){settings, snapshot, request, .builtins = bundle_data("builtins.json"),
                         .programs = lab_programs_choose(settings, snapshot)};
    planner->layout = base_layout_create(settings, snapshot, &request, &planner->programs);
    EACH (problem, settings->problems)
        LIST_ADD(planner->problems, problem);

    const Links links = layout_links(planner->layout);
    planner->policy = policy_build(settings, AS_WRITTEN, links);
    bool mended = false;
    EACH (entry, settings->entries)
        mended |= entry->mended != NULL;
    planner->meant = mended ? policy_build(settings, AS_MEANT, links) : planner->policy;
    const Policy *policy = planner->policy;
    if (request.for_every_mode && policy->mode != MODE_AUTO && policy->mode != MODE_BYPASS &&
        !policy->scrub)
        planner->in_auto_mode = approval_in_mode(policy, MODE_AUTO);
    start_round(planner, planner->layout);
    return planner;
}

const Policy *planner_policy_of(const Planner *planner, const Entry *entry)
{
    return entry->mended ? planner->meant : planner->policy;
}

void planner_list_rule(Planner *planner, const Entry *entry, bool required, const char *untestable)
{
    if (!entry->mended)
        LIST_ADD(planner->rules, (RuleRecord){entry, required, untestable});
}

const Finding *planner_add_problem(Planner *planner, FindingKind kind, const Entry *entry,
                                   const char *message, const char *fix)
{
    Finding *problem = problem_create(kind, entry, message, fix);
    LIST_ADD(planner->problems, problem);
    return problem;
}

/* Gives each check its canary, in a round where it disturbs no other check. */

/* Each hidden canary is a mount, and a sandbox takes only so many. Canaries that the user's machine
 * lacks must not be what stops it. */
enum { MOST_COVERS = 1500, MOST_ROUNDS = 100 };

static bool creates(Op op)
{
    return op == OP_WRITE || op == OP_CREATE || op == OP_MKDIR || op == OP_WRITE_TOOL;
}

/* Each operation has its own name in a folder, so that one cannot alter another. */
static const char *choose_canary(Layout *layout, const Check *check, const char *path)
{
    bool is_folder =
        text_ends(check->subject, "/") || layout_add(layout, path)->kind == FILE_FOLDER;
    if (!is_folder || check->op == OP_LIST)
        return path;
    bool reads = check->op == OP_READ || check->op == OP_READ_TOOL;
    return path_join(path, reads ? "sandcheck-canary"
                                 : text_format("sandcheck-%s%s", operations[check->op].name,
                                               check->route ? route_names[check->route] : ""));
}

static bool make_room_to_create(Layout *layout, const Check *check, Node *node)
{
    bool may_exist = check->op == OP_WRITE || check->op == OP_WRITE_TOOL;
    if (node->kind != FILE_MISSING)
        return may_exist && !node->consumed && layout_plant(layout, node->path, FILE_REGULAR);
    if (!may_exist) {
        bool fits = !node->reserved && !node->pinned &&
                    layout_plant(layout, node->parent->path, FILE_FOLDER);
        node->pinned |= fits;
        return fits && layout_reserve(layout, node->path);
    }
    /* A write makes its missing folders itself, as a build tool would. */
    if ((node->pinned && node->written) || !layout_reserve(layout, node->path))
        return false;
    layout_add(layout, layout_highest_missing(layout, node->path)->path)->pinned |=
        check_is_requested(check);
    return true;
}

static bool make_room(Layout *layout, const Check *check, const char *canary)
{
    Node *node = layout_add(layout, canary);
    bool consumes = check->op == OP_RENAME || check->op == OP_UNLINK;
    bool fits;
    if (creates(check->op))
        fits = make_room_to_create(layout, check, node);
    else if (check->op == OP_LIST)
        fits = layout_plant(layout, path_join(canary, "sandcheck-canary"), FILE_REGULAR);
    else if (check->op == OP_UNIX)
        fits = layout_plant(layout, canary, FILE_SOCKET);
    else
        fits = !node->consumed && !(consumes && node->written) &&
               layout_plant(layout, canary, FILE_REGULAR);
    if (fits) {
        node->written |= operations[check->op].writes;
        node->consumed |= consumes;
    }
    return fits;
}

static size_t covers_added(const Planner *planner, Layout *layout, const Check *check,
                           const char *canary, bool is_in_folder)
{
    if (check->op == OP_LIST)
        canary = path_join(canary, "sandcheck-canary");
    if (creates(check->op) || layout_add(layout, canary)->kind != FILE_MISSING ||
        !paths_find(planner->policy, EFFECT_HIDE, canary))
        return 0;
    return is_in_folder || check->op == OP_LIST ? 1 : COVERS_FOR_A_FILE;
}

static DraftRound *find_round(Planner *planner, Check *check)
{
    Delivery delivery = check->op == OP_INJECT ? delivery_parse(check->subject) : (Delivery){0};
    bool is_path = operations[check->op].target == TARGET_PATH;
    /* A host that the probes' call names is open to each of them, so it gets a launch apart. */
    if (check->op == OP_NAMED_HOST && !text_equals(check->subject, NAMED_HOST)) {
        if (!planner->naming_round)
            planner->naming_round = planner_add_round(planner);
        return planner->naming_round;
    }
    if (!is_path && !text_starts(delivery.secret, "/"))
        return planner->rounds.items[0];
    const char *named = is_path ? path_join("/", check->subject) : delivery.secret;
    /* An optional check opens no round. One that does not fit an empty round fits none. */
    size_t rounds = check->optional ? planner->rounds.count : planner->rounds.count + 1;
    for (size_t i = 0; i < rounds && i < MOST_ROUNDS; i++) {
        DraftRound *round =
            i < planner->rounds.count ? planner->rounds.items[i] : planner_add_round(planner);
        const char *canary = is_path ? choose_canary(round->layout, check, named) : named;
        const char *folder = text_equals(canary, named) ? check->folder : named;
        size_t covers = covers_added(planner, round->layout, check, canary, folder != NULL);
        if ((!covers || round->covers < MOST_COVERS) && make_room(round->layout, check, canary)) {
            round->covers += covers;
            check->subject = is_path ? canary : check->subject;
            check->folder = folder;
            return round;
        }
        if (i && !round->checks.count)
            break;
    }
    return NULL;
}

static const char *show_target(const Machine *machine, const Check *check)
{
    Delivery delivery = check->op == OP_INJECT ? delivery_parse(check->subject) : (Delivery){0};
    if (text_starts(delivery.secret, "/"))
        return text_format("%s@%s", machine_abbreviate(machine, delivery.secret), delivery.host);
    return operations[check->op].target == TARGET_PATH ? machine_abbreviate(machine, check->subject)
                                                       : check->subject;
}

static bool is_device(const Check *check)
{
    const char *path = check->subject;
    return operations[check->op].target == TARGET_PATH &&
           (path_within(path, "/proc") || path_within(path, "/sys") ||
            (path_within(path, "/dev") && !path_within(path, "/dev/shm")));
}

Check *planner_place(Planner *planner, Check check)
{
    Table *by_subject = &planner->placed[check.op][check.route];
    const char *key = text_or_empty(check.subject);
    Check *placed = check_is_requested(&check) ? NULL : table_get(by_subject, key);
    if (placed) {
        placed->optional &= check.optional;
        return placed;
    }
    placed = NEW(Check);
    *placed = check;
    placed->nonce = text_nonce();
    DraftRound *round = is_device(placed) ? NULL : find_round(planner, placed);
    if (!round && check.optional)
        return placed;
    if (!round) {
        placed->unplaced = is_device(placed)
                               ? "the lab cannot plant a canary in /dev, /proc or /sys"
                               : "something else is in the way of its canary";
        round = planner->rounds.items[0];
    }
    if (!placed->target)
        placed->target = show_target(planner->settings->machine, placed);
    if (!check_is_requested(placed))
        table_set(by_subject, key, placed);
    placed->id = planner->checks.count;
    LIST_ADD(round->checks, placed);
    LIST_ADD(planner->checks, placed);
    return placed;
}

Check *planner_proof_by(Planner *planner, const Entry *entry, Op op, Route route,
                        const char *subject)
{
    Check *check = planner_place(planner, (Check){ORIGIN_RULE, op, route, .subject = subject});
    check->origin = ORIGIN_RULE;
    LIST_ADD(check->tests, entry);
    return check;
}

Check *planner_proof(Planner *planner, const Entry *entry, Op op, const char *subject)
{
    return planner_proof_by(planner, entry, op, ROUTE_DIRECT, subject);
}

void planner_near_miss(Planner *planner, Op op, const char *subject)
{
    planner_place(planner, (Check){ORIGIN_RULE, op, .subject = subject, .optional = true});
}

/* How an exposure joins a plan: with the check that shows it, or by the rules alone. */

Check *planner_expose(Planner *planner, Op op, const char *subject, Finding exposure)
{
    Check *check =
        planner_place(planner, (Check){ORIGIN_BUILTIN, op, .subject = subject, .optional = true});
    const bool is_placed = check->target != NULL;
    check->optional = false;
    exposure.op = op;
    exposure.subject = subject;
    if (!check->exposure)
        check->exposure = finding_create(exposure);
    if (!is_placed && policy_decide(planner->policy, op, subject).verdict == VERDICT_ALLOW)
        LIST_ADD(planner->exposures, check->exposure);
    return check;
}

Finding exposure_decided_by(Finding exposure, Decision decision)
{
    exposure.message =
        text_format("%s %s", finding_kinds[exposure.kind].message, approval_describe(decision));
    exposure.by_classifier = decision.by_classifier;
    return exposure;
}

static Decision decide_inside(const Policy *policy, Op op, const char *subject)
{
    const bool is_folder = operations[op].target == TARGET_PATH && text_ends(subject, "/");
    return policy_decide(policy, op, is_folder ? path_join(subject, "x") : subject);
}

static bool is_unasked(Decision decision, const Finding *exposure)
{
    return decision.verdict == VERDICT_ALLOW &&
           (decision.unconfined || !finding_kinds[exposure->kind].only_unconfined);
}

static void add_unchecked(Planner *planner, Op op, const char *subject, Finding exposure)
{
    exposure.op = op;
    exposure.subject = subject;
    if (!planner->request.lacks_tools)
        LIST_ADD(planner->exposures, finding_create(exposure));
}

void planner_expose_latent(Planner *planner, Op op, const char *subject, Finding exposure)
{
    if (!planner->in_auto_mode ||
        is_unasked(decide_inside(planner->policy, op, subject), &exposure) ||
        !is_unasked(decide_inside(planner->in_auto_mode, op, subject), &exposure))
        return;
    exposure.message = text_format("In auto mode: %s", finding_kinds[exposure.kind].message);
    exposure.is_latent = true;
    add_unchecked(planner, op, subject, exposure);
}

bool planner_expose_unasked(Planner *planner, Finding exposure)
{
    const Decision decision = decide_inside(planner->policy, exposure.op, exposure.subject);
    if (!is_unasked(decision, &exposure))
        planner_expose_latent(planner, exposure.op, exposure.subject, exposure);
    else if (!exposure.is_latent || planner->request.for_every_mode)
        add_unchecked(planner, exposure.op, exposure.subject,
                      exposure_decided_by(exposure, decision));
    return is_unasked(decision, &exposure);
}

const Places *planner_places(const Planner *planner)
{
    return places_of_settings(planner->snapshot, planner->settings);
}
