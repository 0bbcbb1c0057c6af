#include "commands/fix/search.h"

#include "base/child.h"
#include "base/digest.h"
#include "base/workers.h"
#include "drafts/save.h"
#include "run/mend.h"
#include "snapshot/placeholders.h"

enum { MOST_CHECKS = 30, MOST_FORECASTS = 300, MOST_REMEDIES = 1000, MOST_NEW_PLANS = 2 };

typedef struct {
    const Setup *base;
    bool harden;
    bool (*agrees)(const Remedy *grant);
    FixOutcome outcome;
    Table refusals; /* a remedy's identity to what went wrong with it */
    size_t forecasts;
    bool offers_diff;        /* for a file that it cannot write, if the first check asks for that */
    bool keeps_to_own_files; /* it makes only changes that can be written */
    Child early_proof;       /* has no pid once it has been asked */
    const Plan *installed;   /* has the files as they are on the disk */
} RemedySearch;

/* The same in each run that proposes it. */
static const char *identity_of(const Remedy *remedy)
{
    return text_format("%s\n%s", remedy->finding, remedy->sentence ? remedy->sentence : "");
}

static void refuse(RemedySearch *search, const Remedy *remedy, const char *reason)
{
    table_set(&search->refusals, identity_of(remedy), reason);
}

/* Under a fatal problem the rest is beside the point. */
static bool is_asked_for(const RemedySearch *search, const DraftRun *now, const Remedy *remedy)
{
    return (search->harden || remedy->kind != REMEDY_FOR_EXPOSURE) &&
           (!now->run->assessment.fatal_problem || remedy->kind <= REMEDY_FOR_SWITCH) &&
           !run_accepts_all_of(now->run, remedy);
}

static const char *find_rejected_file(const DraftRun *now, const Remedy *remedy)
{
    EACH (file, now->run->plan->settings->files)
        EACH (edit, remedy->amendment.edits)
            if (file->validation.dropped && remedy->kind != REMEDY_FOR_LOADING &&
                text_equals(file->label, edit.file))
                return text_format("It belongs in %s, which has to load first.", file->label);
    return NULL;
}

static bool needs_unwritable_file(const RemedySearch *search, const Remedy *remedy)
{
    return mend_of_remedy(search->installed, remedy) == MEND_BY_DIFF;
}

/* --write changes every file or none, so what one change uncovers must not stop that change. */
static const char *find_unwritable_file(const RemedySearch *search, const Remedy *remedy)
{
    return search->keeps_to_own_files && needs_unwritable_file(search, remedy)
               ? text_format("sandcheck cannot write that file. %s", remedy->sentence)
               : NULL;
}

/* NULL if the remedy is worth trying. */
static const char *find_obstacle(const RemedySearch *search, const DraftRun *now,
                                 const Remedy *remedy)
{
    const bool is_empty = amendment_is_empty(&remedy->amendment);
    const char *obstacle = table_get(&search->refusals, identity_of(remedy));
    const char *why_left =
        remedy->can_be_agreed && search->agrees(remedy) ? NULL : remedy->why_left;
    obstacle = obstacle ? obstacle : is_empty && remedy->advice ? remedy->advice : why_left;
    obstacle = obstacle ? obstacle : find_rejected_file(now, remedy);
    obstacle = obstacle ? obstacle : find_unwritable_file(search, remedy);
    if (obstacle || is_empty)
        return obstacle ? obstacle : "Closing it takes a choice that is yours.";
    return drafts_would_change(&now->drafts, remedy) ? NULL : "No further edit would help.";
}

/* Those of the first kind that has any. */
static RemedyList find_ready(const RemedySearch *search, const DraftRun *now)
{
    RemedyList ready = {0};
    EACH (remedy, now->remedies.list)
        if ((!ready.count || ready.items[0]->kind == remedy->kind) &&
            is_asked_for(search, now, remedy) && !find_obstacle(search, now, remedy))
            LIST_ADD(ready, remedy);
    return ready;
}

static const DraftRun *forecast(RemedySearch *search, const DraftRun *from, RemedyList remedies)
{
    search->forecasts++;
    return draft_run_forecast(search->base, drafts_amend(&from->drafts, remedies),
                              search->outcome.after);
}

typedef struct {
    RemedySearch *search;
    const DraftRun *from;
    RemedyList remedies;
} Trial;

static json_t *run_trial(const void *context)
{
    const Trial *trial = context;
    const DraftRun *next = forecast(trial->search, trial->from, trial->remedies);
    json_t *reply = json_object();
    json_set_text(reply, "harm",
                  review_find_harm((AppliedRemedies){trial->from, next, trial->remedies}));
    return reply;
}

/* A forecast is as large as a run, and a search may make hundreds. A child takes its memory along.
 */
static const char *foresee_harm(Trial trial)
{
    trial.search->forecasts++;
    const char *error;
    Child child = child_start("a forecast", run_trial, &trial);
    const json_t *reply = child_finish(&child, &error);
    return reply ? json_text(reply, "harm") : error;
}

/* The `suspects` do `harm` when they join the `harmless`. Adds all that can be spared the blame. */
static void sort_out(Trial *harmless, RemedyList suspects, const char *harm)
{
    RemedySearch *search = harmless->search;
    const size_t half = suspects.count / 2;
    if (!half) {
        refuse(search, suspects.items[0], harm);
        return;
    }
    const RemedyList halves[] = {{suspects.items, half, 0},
                                 {suspects.items + half, suspects.count - half, 0}};
    const size_t at_first = harmless->remedies.count;
    for (size_t i = 0; i < COUNT(halves); i++) {
        if ((search->outcome.cut_short |= search->forecasts >= MOST_FORECASTS))
            return;
        const size_t kept = harmless->remedies.count;
        EACH (remedy, halves[i])
            LIST_ADD(harmless->remedies, remedy);
        const bool is_all = harmless->remedies.count == at_first + suspects.count;
        const char *found = is_all ? harm : foresee_harm(*harmless);
        if (found) {
            harmless->remedies.count = kept;
            sort_out(harmless, halves[i], found);
        }
    }
}

/* Adds those that are foreseen to do no harm. As a rule that is all of them. */
static void extend(RemedySearch *search, AppliedRemedies *attempt, RemedyList remedies)
{
    search->outcome.cut_short |= search->forecasts >= MOST_FORECASTS;
    if (search->outcome.cut_short)
        return;
    const DraftRun *next = forecast(search, attempt->after, remedies);
    const char *harm = review_find_harm((AppliedRemedies){attempt->after, next, remedies});
    if (harm) {
        Trial harmless = {search, .from = attempt->after};
        sort_out(&harmless, remedies, harm);
        remedies = harmless.remedies;
        next = remedies.count ? forecast(search, attempt->after, remedies) : attempt->after;
    }
    attempt->after = next;
    EACH (remedy, remedies)
        LIST_ADD(attempt->remedies, remedy);
}

/* One remedy can uncover the next, so this goes on until a forecast has nothing left to mend. */
static AppliedRemedies find_attempt(RemedySearch *search)
{
    FixOutcome *outcome = &search->outcome;
    AppliedRemedies attempt = {outcome->after, .after = outcome->after};
    for (RemedyList ready;
         !outcome->cut_short && (ready = find_ready(search, attempt.after)).count;) {
        const size_t room = MOST_REMEDIES - outcome->mended.count - attempt.remedies.count;
        const bool overflows = ready.count > room;
        ready.count = overflows ? room : ready.count;
        if (ready.count)
            extend(search, &attempt, ready);
        outcome->cut_short |= overflows;
    }
    return attempt;
}

/* An extra check can take the place of one of the plan's own, which is then an extra too. */
static ProofPlan plan_proof(AppliedRemedies attempt)
{
    const LabKind lab = attempt.after->run->choice.lab;
    ProofPlan planned = draft_run_plan_of_forecast(attempt.after);
    RequestedChecks extras = {0};
    for (int made = 0; made < MOST_NEW_PLANS &&
                       review_add_extras(&extras, attempt, draft_run_list_measured(planned, lab));
         made++)
        planned = draft_run_plan_with(attempt.after, extras);
    return planned;
}

/* The same for two plans whose launches are the same, but for their nonces. */
static const char *launch_identity(ProofPlan planned)
{
    const Request *request = planned.setup->request;
    Buffer all = {0};
    EACH (file, planned.plan->settings->files)
        buffer_format(&all, "%s %d %s\n", file->label, file->validation.dropped,
                      digest_text(buffer_text(&file->content)));
    const Strings lists[] = {request->layout.assumed_folders, request->layout.assumed_files,
                             request->layout.assumed_ignored, request->layout.assumed_removed,
                             request->machine.environment};
    for (size_t i = 0; i < COUNT(lists); i++)
        buffer_format(&all, "%s\n", text_join(lists[i], " "));
    EACH (move, request->layout.assumed_moves)
        buffer_format(&all, "%s %s\n", move.subject, move.moved_to);
    EACH (check, planned.plan->checks)
        buffer_format(&all, "%d %d %s\n", check->op, check->route, check->subject);
    const char *digest = digest_text(buffer_text(&all));
    pool_release(all.bytes);
    return digest;
}

/* What the early proof measured, if it guessed this very plan; or NULL. */
static const json_t *take_early_proof(RemedySearch *search, ProofPlan planned)
{
    const char *error;
    const json_t *reply =
        search->early_proof.pid ? child_finish(&search->early_proof, &error) : NULL;
    search->early_proof.pid = 0;
    return reply ? json_object_get(reply, launch_identity(planned)) : NULL;
}

/* How many of the remedies to try next, when all of them together did harm. */
static size_t choose_first_part(RemedyList remedies)
{
    size_t starting = 0;
    while (starting < remedies.count && remedies.items[starting]->kind <= REMEDY_FOR_SWITCH)
        starting++;
    return starting && starting < remedies.count ? starting : remedies.count / 2;
}

/* Either keeps some remedies or refuses some. The others are proposed again. */
static void prove(RemedySearch *search, AppliedRemedies attempt)
{
    FixOutcome *outcome = &search->outcome;
    const DraftRun *foreseen = attempt.after;
    Review review = review_make(attempt, foreseen);
    if (!review.harm && !review.disproved.count) {
        outcome->checks++;
        const ProofPlan planned = plan_proof(attempt);
        attempt.after =
            draft_run_measure(attempt.after->drafts, planned, take_early_proof(search, planned));
        review = review_make(attempt, foreseen);
    }
    EACH (note, review.disproved)
        refuse(search, note.remedy, note.text);
    if (review.harm && attempt.remedies.count == 1) {
        refuse(search, attempt.remedies.items[0], review.harm);
    } else if (review.harm) {
        attempt.remedies.count = choose_first_part(attempt.remedies);
        attempt.after = forecast(search, attempt.before, attempt.remedies);
        prove(search, attempt);
    } else if (!review.disproved.count) {
        outcome->after = attempt.after;
        EACH (note, review.proved)
            LIST_ADD(outcome->mended, note);
    }
}

static bool is_for_a_failure(const Remedy *remedy)
{
    return remedy->checks.count || (remedy->problems.count && remedy->problems.items[0]->fails);
}

static void list_left(RemedySearch *search, bool of_failures)
{
    const DraftRun *now = search->outcome.after;
    EACH (remedy, now->remedies.list) {
        if (is_for_a_failure(remedy) != of_failures || !is_asked_for(search, now, remedy))
            continue;
        const char *obstacle = find_obstacle(search, now, remedy);
        if (obstacle)
            LIST_ADD(search->outcome.left, (RemedyNote){remedy, obstacle});
    }
}

static void start_from(RemedySearch *search, const DraftRun *before)
{
    search->outcome = (FixOutcome){before, before, .checks = 1};
    search->keeps_to_own_files = true;
    EACH (remedy, before->remedies.list)
        if (search->offers_diff && is_asked_for(search, before, remedy) &&
            needs_unwritable_file(search, remedy))
            search->keeps_to_own_files = false;
}

typedef struct {
    RemedySearch search;
    Drafts drafts;
    ProofPlan planned;
} SearchStart;

static bool agree_to_nothing(const Remedy *grant)
{
    (void)grant;
    return false;
}

/* The rules mostly foresee what the first check finds, so the proof of its fix can run beside it.
 * It counts only if the real search comes to the same plan. */
static json_t *prove_early(const void *context)
{
    SearchStart start = *(const SearchStart *)context;
    start.search.agrees = agree_to_nothing;
    start_from(&start.search, draft_run_foresee(start.drafts, start.planned));
    const AppliedRemedies attempt = find_attempt(&start.search);
    json_t *reply = json_object();
    if (!attempt.remedies.count)
        return reply;
    const ProofPlan planned = plan_proof(attempt);
    const Measurement measurement =
        measurement_take(planned.setup, planned.plan, planned.setup->lab);
    json_object_set_new(reply, launch_identity(planned),
                        measurement_pack(planned.plan, &measurement));
    return reply;
}

static FixOutcome search_on(SearchStart start)
{
    RemedySearch search = start.search;
    if (workers_by_default() > 1 && !search.base->identity.missing &&
        !start.planned.plan->settings->unknown_policy)
        search.early_proof = child_start("an early proof", prove_early, &start);
    start_from(&search, draft_run_measure(start.drafts, start.planned, NULL));
    FixOutcome *outcome = &search.outcome;
    /* Ending on a real run that has nothing to mend leaves a second `fix` no work. */
    for (AppliedRemedies attempt; (attempt = find_attempt(&search)).remedies.count;) {
        prove(&search, attempt);
        outcome->cut_short |= outcome->checks >= MOST_CHECKS;
    }
    /* It is waited for, so that its lab is gone. */
    take_early_proof(&search, start.planned);
    list_left(&search, true);
    list_left(&search, false);
    return *outcome;
}

FixOutcome search_remedies(const Request *request, bool harden, bool (*agrees)(const Remedy *grant))
{
    const Setup *setup = setup_create(request);
    const ProofPlan planned = {setup, setup_plan(setup, setup->files)};
    return search_on(
        (SearchStart){{setup, harden, agrees, .offers_diff = true, .installed = planned.plan},
                      drafts_open(request),
                      planned});
}

FixOutcome search_remedies_from(const Setup *setup, Drafts drafts, bool harden,
                                bool (*agrees)(const Remedy *grant))
{
    const ProofPlan planned = proof_plan(drafts_proof(&drafts, setup));
    return search_on(
        (SearchStart){{setup, harden, agrees, .installed = setup_empty_plan(setup, setup->files)},
                      drafts,
                      planned});
}

const SettingsFile *search_unwritable_file(const FixOutcome *outcome)
{
    EACH (draft, outcome->after->drafts.files)
        if (draft_is_changed(&draft) &&
            !settings_file_is_writable(outcome->before->run->plan->snapshot, draft.file))
            return draft.file;
    return NULL;
}

/* Whether some check ends otherwise while the user has not yet run the steps. */
static bool has_step_for_a_check(const FixOutcome *outcome)
{
    EACH (note, outcome->mended)
        if (user_steps_split(note.remedy->amendment.steps, true).count && note.remedy->goals.count)
            return true;
    return false;
}

/* NULL if it takes a launch. */
static const Result *foresee_before_steps(const FixOutcome *outcome)
{
    const Drafts written = {outcome->after->drafts.files,
                            user_steps_split(outcome->after->drafts.steps, false),
                            .removals = outcome->after->drafts.removals};
    const Result *foreseen =
        draft_run_forecast(outcome->before->run->setup, written, outcome->after)->result;
    /* A forecast may repeat a measured verdict, but never be the only word for "conforms". */
    const ResultVerdict credible =
        has_step_for_a_check(outcome) ? RESULT_FAILS : outcome->after->result->verdict;
    return foreseen->verdict == credible ? foreseen : NULL;
}

const Result *search_result_on_disk(const FixOutcome *outcome)
{
    const Drafts *proved = &outcome->after->drafts;
    Drafts reached = {.steps = user_steps_split(proved->steps, false),
                      .removals = proved->removals};
    bool is_all = true, is_any = reached.steps.count || reached.removals.count;
    EACH (draft, proved->files) {
        if (draft_is_changed(&draft) && save_path(&draft)) {
            is_any = true;
        } else if (draft_is_changed(&draft)) {
            draft.text = draft.old_text;
            is_all = false;
        }
        LIST_ADD(reached.files, draft);
    }
    if (!is_any)
        return outcome->before->result;
    const Result *result = !is_all ? NULL
                           : reached.steps.count < proved->steps.count
                               ? foresee_before_steps(outcome)
                               : outcome->after->result;
    const Proof proof = drafts_proof(&reached, outcome->before->run->setup);
    return result ? result : draft_run_measure(reached, proof_plan(proof), NULL)->result;
}
