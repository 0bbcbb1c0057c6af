#include "commands/why/search.h"

#include "base/path.h"
#include "commands/why/fewest.h"
#include "commands/why/guesses.h"
#include "snapshot/scripts.h"

enum { MOST_REPEATS = 6, SECONDS_TO_TRACE_A_HANG = 10 };

/* What the repeats of a command may cost together, and the least that each one does. */
static const double REPEAT_SECONDS = 1, LAB_SECONDS = 0.05;

typedef struct {
    Inquiry *inquiry;
    bool traces;        /* its output did not tell enough */
    bool tries_choices; /* also what only the user may open */
    Strings goal;       /* what a run has to reach; if empty, it has to work */
} Search;

/* Opening a path makes the folders above it appear. */
static bool leads_to_another(const Inquiry *inquiry, const Obstacle *obstacle)
{
    const Finding *denial = obstacle->denial;
    const bool passes_through = denial->kind == KIND_DENIED_READ ? denial->attempt.op == OP_READ
                                                                 : denial->attempt.op == OP_MKDIR;
    const char *folder = denial->attempt.target;
    EACH (other, inquiry->obstacles)
        if (passes_through && other->remedy->opened && !other->remedy->cost &&
            !text_equals(other->remedy->opened, folder) &&
            path_within(other->remedy->opened, folder))
            return true;
    return false;
}

static RemedyList list_candidates(const Search *search)
{
    RemedyList candidates = {0};
    EACH (obstacle, search->inquiry->obstacles) {
        const Remedy *remedy = obstacle->remedy;
        if (!amendment_is_empty(&remedy->amendment) && (search->tries_choices || !remedy->cost) &&
            !remedies_have(candidates, remedy) && !leads_to_another(search->inquiry, obstacle))
            LIST_ADD(candidates, remedy);
    }
    return candidates;
}

/* Only a trace shows which files of a folder are read. */
static bool opens_folder_for_reading(const Question *question, RemedyList remedies)
{
    EACH (remedy, remedies)
        if (remedy->opened && remedy->opens_for == OP_READ &&
            question_file_kind(question, remedy->opened) == FILE_FOLDER)
            return true;
    return false;
}

/* Opens more and more, until the command works or nothing new is denied. */
static const RunRecord *advance(Search *search, const RunRecord *latest)
{
    Inquiry *inquiry = search->inquiry;
    while (!latest->works && inquiry_may_run(inquiry)) {
        const size_t before = inquiry->records.count;
        const RemedyList candidates = list_candidates(search);
        const RunRecord *next =
            inquiry_try(inquiry, candidates,
                        search->traces || opens_folder_for_reading(inquiry->question, candidates));
        if (next->run->watched.stop == STOP_DISK)
            return next;
        if (!command_run_is_sound(next->run))
            break;
        if (inquiry->records.count == before)
            return next;
        inquiry_learn(inquiry, latest = next);
    }
    return latest;
}

/* Each run changes real files, so none is repeated, and each grant is agreed to first. The last
 * denial is the likeliest to be fatal. */
static void advance_in_place(Search *search, SearchOutcome *outcome)
{
    Inquiry *inquiry = search->inquiry;
    while (!outcome->furthest->works && command_run_is_sound(outcome->furthest->run) &&
           inquiry_may_run(inquiry)) {
        const Remedy *last = NULL;
        EACH (obstacle, inquiry->obstacles) {
            const Remedy *remedy = obstacle->remedy;
            if (obstacle->last_seen == outcome->furthest->run &&
                !amendment_is_empty(&remedy->amendment) &&
                (!remedy->cost || remedy->can_be_agreed) &&
                !remedies_have(outcome->furthest->opened, remedy) &&
                !remedies_have(outcome->declined, remedy))
                last = remedy;
        }
        if (!last)
            break;
        if (last->opened && !inquiry->question->options->agrees_to_grant(last)) {
            LIST_ADD(outcome->declined, last);
            continue;
        }
        RemedyList opened = outcome->furthest->opened;
        LIST_ADD(opened, last);
        inquiry_learn(inquiry, outcome->furthest = inquiry_try(inquiry, opened, true));
    }
}

bool search_control_needs_outside(const Inquiry *inquiry)
{
    const Findings denials = inquiry->control->denials;
    if (inquiry->control->run->watched.stop == STOP_RETRIES)
        return true;
    EACH (denial, denials)
        if (denial_needs_outside(denial))
            return true;
    EACH (obstacle, inquiry->obstacles)
        if (denial_needs_outside(obstacle->denial))
            return true;
    EACH (record, inquiry->records)
        if (record->run->passed_hosts.count)
            return true;
    return false;
}

static bool was_met(const Obstacle *obstacle, const RunRecord *record)
{
    return obstacle->last_seen == record->run ||
           strings_have(record->reached, denial_key(obstacle->denial));
}

/* How surely an obstacle that nothing opens is what stops the command; 0 if it is not. */
static int weigh(const Inquiry *inquiry, const Obstacle *obstacle, const RunRecord *furthest)
{
    const Finding *denial = obstacle->denial;
    const bool works_offline = inquiry->control && inquiry->control->works;
    if (!was_met(obstacle, furthest) || obstacle->is_guess || denial->kind == KIND_DENIED_APPROVAL)
        return 0;
    if (furthest->works || denial->attempt.lasts)
        return furthest->works && denial->attempt.lasts;
    if (inquiry_loses_work(inquiry, denial))
        return 4;
    if (command_run_succeeds(furthest->run))
        return 0;
    if (denial_needs_outside(denial))
        return works_offline ? 0 : 3;
    if (denial->kind == KIND_DENIED_SOCKET || (furthest->run->passed_hosts.count && !works_offline))
        return 0;
    /* Most programs copy what they cannot move. */
    return operations[denial->attempt.op].writes && denial->attempt.error &&
                   denial->kind != KIND_DENIED_MOVE
               ? 2
               : 1;
}

static Obstacles find_remaining(const Inquiry *inquiry, const RunRecord *furthest)
{
    Obstacles remaining = {0};
    int heaviest = 1;
    EACH (obstacle, inquiry->obstacles)
        if (weigh(inquiry, obstacle, furthest) > heaviest)
            heaviest = weigh(inquiry, obstacle, furthest);
    EACH (obstacle, inquiry->obstacles)
        if (weigh(inquiry, obstacle, furthest) == heaviest ||
            (obstacle->denial->kind == KIND_DENIED_APPROVAL && was_met(obstacle, furthest)))
            LIST_ADD(remaining, obstacle);
    return remaining;
}

/* False if the command fails for a reason of its own, so that nothing is to be opened. */
static bool try_the_rest(Search *search, const RunRecord **furthest)
{
    Inquiry *inquiry = search->inquiry;
    const CommandRun *run = (*furthest)->run;
    if (run->refused)
        return true;
    if (run->watched.stop == STOP_DISK ||
        (run->watched.stop == STOP_TIME && !(*furthest)->reached.count))
        return false;
    if (!inquiry_control(inquiry)->works && !search_control_needs_outside(inquiry))
        return false;
    /* Sockets first, since their names cannot be taken from a run that has seen a secret. */
    const size_t known = inquiry->obstacles.count;
    guess_sockets(inquiry, run);
    if (inquiry->obstacles.count > known) {
        inquiry_reconsider(inquiry);
        RemedyList opened = list_candidates(search);
        LIST_ADD(opened, inquiry->obstacles.items[known]->remedy);
        const RunRecord *record = inquiry_try(inquiry, opened, true);
        inquiry_learn(inquiry, record);
        *furthest = command_run_is_sound(record->run) ? record : *furthest;
    }
    search->tries_choices = true;
    *furthest = advance(search, *furthest);
    if (!(*furthest)->works)
        guess_variables(inquiry, run);
    if (!(*furthest)->works && !search_control_needs_outside(inquiry))
        guess_placeholders(inquiry, run);
    *furthest = advance(search, *furthest);
    return (*furthest)->run->watched.stop != STOP_DISK;
}

static void aim_at_remaining(Search *search, const SearchOutcome *outcome)
{
    EACH (obstacle, outcome->remaining)
        if (strings_have(outcome->furthest->reached, denial_key(obstacle->denial)))
            LIST_ADD(search->goal, denial_key(obstacle->denial));
    EACH (host, outcome->furthest->run->passed_hosts)
        LIST_ADD(search->goal, host);
}

/* A server that restarts, and watches a hidden file, needs no other suspect. */
static const RunRecord *try_likeliest(Search *search, const RunRecord *traced)
{
    RemedyList suspects = {0};
    EACH (obstacle, search->inquiry->obstacles)
        if (traced->run->watched.stop == STOP_RESTARTS &&
            obstacle->denial->kind == KIND_DENIED_WATCH && !obstacle->remedy->advice)
            LIST_ADD(suspects, obstacle->remedy);
    const RunRecord *record =
        suspects.count ? inquiry_try(search->inquiry, suspects, false) : traced;
    if (record != traced && record->works)
        inquiry_learn(search->inquiry, record);
    return record->works ? record : traced;
}

/* Its output has not led to a run that works, so the search starts again from a trace. False if
 * there is nothing more to learn. */
static bool start_tracing(Search *search, SearchOutcome *outcome)
{
    Inquiry *inquiry = search->inquiry;
    const CommandRun *latest = outcome->furthest->run;
    if (latest->refused || latest->watched.stop == STOP_DISK || !inquiry->question->strace ||
        (latest->asked && !latest->status))
        return true;
    search->traces = true;
    CommandRunOptions options = inquiry_options(inquiry, (RemedyList){0});
    options.is_traced = true;
    /* What makes a command hang comes early, as a rule. */
    const bool hangs = outcome->own->run->watched.stop == STOP_TIME;
    if (hangs && options.seconds > SECONDS_TO_TRACE_A_HANG)
        options.seconds = SECONDS_TO_TRACE_A_HANG;
    if (!hangs && outcome->own->run->watched.stop != STOP_RESTARTS)
        inquiry_start_control(inquiry);
    const RunRecord *traced = inquiry_run(inquiry, (RemedyList){0}, options);
    if (!command_run_is_sound(traced->run))
        return true;
    inquiry_forget(inquiry);
    inquiry_learn(inquiry, traced);
    /* Only a trace shows that the lab was in its way. */
    if (traced->works &&
        traced->run->options.copied.count > outcome->own->run->options.copied.count)
        outcome->own = traced;
    outcome->is_flaky = traced->works && !outcome->own->works;
    outcome->furthest = advance(search, try_likeliest(search, traced));
    return !traced->works;
}

typedef LIST_OF(CommandRun *) Repeats;

/* With no sandbox a quick command costs so little that a few runs show whether it fails by chance.
 */
static Repeats start_repeats(const Inquiry *inquiry, const RunRecord *working)
{
    const double each = working->run->watched.seconds + LAB_SECONDS;
    CommandRunOptions options = inquiry_options(inquiry, (RemedyList){0});
    options.is_control = true;
    Repeats repeats = {0};
    while (2 * each < REPEAT_SECONDS && repeats.count < MOST_REPEATS &&
           (double)(repeats.count + 1) * each < REPEAT_SECONDS)
        LIST_ADD(repeats, command_run_start(inquiry->question, options));
    return repeats;
}

static bool repeats_differ(const Inquiry *inquiry, Repeats repeats)
{
    size_t sound = 0, succeeded = 0;
    EACH (run, repeats) {
        succeeded += command_run_succeeds(command_run_finish(inquiry->question, run));
        sound += !run->outcome.no_lab;
    }
    return succeeded && succeeded < sound;
}

static void find_needed(Search *search, SearchOutcome *outcome)
{
    const RunRecord *furthest = outcome->furthest;
    const Repeats repeats =
        furthest->works ? start_repeats(search->inquiry, furthest) : (Repeats){0};
    outcome->needed = fewest_remedies(search->inquiry, furthest, search->goal);
    outcome->is_flaky =
        repeats_differ(search->inquiry, repeats) || (furthest->works && !outcome->needed.count);
    if (outcome->is_flaky)
        outcome->needed = (RemedyList){0};
}

static void search_on_copies(Search *search, SearchOutcome *outcome)
{
    outcome->furthest = advance(search, outcome->own);
    if (!outcome->furthest->works && !start_tracing(search, outcome))
        return;
    if (!outcome->furthest->works && !try_the_rest(search, &outcome->furthest))
        return;
    outcome->remaining = find_remaining(search->inquiry, outcome->furthest);
    if (!outcome->furthest->works)
        aim_at_remaining(search, outcome);
    if (outcome->furthest->works || search->goal.count)
        find_needed(search, outcome);
    outcome->was_cut_short = search->inquiry->was_cut_short;
}

static bool hides_errors(const Question *question)
{
    const Snapshot *snapshot = question->setup->snapshot;
    const char *command = question->options->command;
    const Strings scripts = scripts_of_command(snapshot, command, question->machine->project);
    EACH (script, scripts) {
        const Buffer text = snapshot_read(snapshot, script, SNAPSHOT_LARGEST_TEXT);
        if (question_lists(question, "hidingErrors", buffer_text(&text)))
            return true;
    }
    return question_lists(question, "hidingErrors", command);
}

/* A command may hide its errors, or tell them in words of its own. And Claude Code may protect more
 * of the project than we know. Only a trace shows those. */
static bool has_unexplained_complaint(const Question *question, const RunRecord *record)
{
    if (!record->denials.count &&
        (hides_errors(question) ||
         question_lists(question, "complaints", text_lower(text_or_empty(record->run->output)))))
        return true;
    EACH (attempt, record->run->attempts)
        if ((text_equals(attempt.error, "EROFS") || text_equals(attempt.error, "EBUSY")) &&
            path_within(attempt.target, question->machine->project))
            return true;
    return false;
}

SearchOutcome search_fewest_remedies(const Question *question)
{
    Inquiry *inquiry = inquiry_start(question);
    Search search = {.inquiry = inquiry};
    const bool is_in_place = question->options->is_in_place;
    /* A trace is slow, and most commands say what stopped them. In place there is only this run. */
    const RunRecord *own = inquiry_try(inquiry, (RemedyList){0}, is_in_place);
    if (own->works && !is_in_place && has_unexplained_complaint(question, own))
        own = inquiry_try(inquiry, (RemedyList){0}, true);
    SearchOutcome outcome = {inquiry, own, .furthest = own};
    inquiry_learn(inquiry, own);
    /* Then only a prompt can have stopped it. */
    if (own->run->outcome.unconfined && !is_in_place && inquiry_control(inquiry)->works)
        outcome.remaining = find_remaining(inquiry, own);
    if (!command_run_is_sound(own->run))
        return outcome;
    if (!own->works && !is_in_place) {
        search_on_copies(&search, &outcome);
    } else if (!own->works && question->options->will_write && !question->options->is_once) {
        advance_in_place(&search, &outcome);
        outcome.needed = outcome.furthest->works ? outcome.furthest->opened : (RemedyList){0};
    }
    if (outcome.own->works || is_in_place)
        outcome.remaining = find_remaining(inquiry, outcome.furthest);
    inquiry_end(inquiry);
    return outcome;
}
