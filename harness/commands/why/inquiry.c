#include "commands/why/inquiry.h"

#include <string.h>

#include "base/path.h"
#include "commands/why/lab-faults.h"
#include "judge/denials.h"
#include "policy/shell.h"

enum { MOST_COPYING_ROUNDS = 4 };

bool remedies_have(RemedyList remedies, const Remedy *wanted)
{
    EACH (remedy, remedies)
        if (text_equals(remedy->sentence, wanted->sentence))
            return true;
    return false;
}

bool remedies_are_among(RemedyList some, RemedyList all)
{
    EACH (remedy, some)
        if (!remedies_have(all, remedy))
            return false;
    return true;
}

Inquiry *inquiry_start(const Question *question)
{
    Drafts *drafts = NEW(Drafts);
    *drafts = drafts_open(question->setup->request);
    Inquiry *inquiry = NEW(Inquiry);
    *inquiry = (Inquiry){question, drafts, .granter = denials_create_granter(question->plan),
                         .seconds = question->setup->request->options.timeout_seconds};
    return inquiry;
}

const Drafts *inquiry_drafts(const Inquiry *inquiry, RemedyList opened)
{
    Drafts *drafts = NEW(Drafts);
    *drafts = drafts_amend(inquiry->own_drafts, opened);
    return drafts;
}

CommandRunOptions inquiry_options(const Inquiry *inquiry, RemedyList opened)
{
    CommandRunOptions options = {inquiry_drafts(inquiry, opened),
                                 inquiry->question->options->is_online, .copied = inquiry->copied,
                                 .seconds = inquiry->seconds, .usual_pause = -1};
    /* What is opened only to find the cause must not meet the network. */
    EACH (remedy, opened)
        options.is_online &=
            (!remedy->cost || remedy->can_be_agreed) && remedy->shows == SHOWS_NOTHING;
    /* The last pause of a run that we ended is not one that it came back from. */
    const Watched *first = inquiry->records.count ? &inquiry->records.items[0]->run->watched : NULL;
    if (first)
        options.usual_pause = first->stop ? 0 : first->longest_pause;
    return options;
}

static Findings find_denials(const Question *question, const CommandRun *run)
{
    Attempts attempts = {0};
    EACH (attempt, run->attempts)
        if (!attempt.error || !lab_faults_caused(question, run, &attempt))
            LIST_ADD(attempts, attempt);
    const Policy *policy = question->plan->policy;
    const Findings found = denials_find(
        (DenialEvidence){policy, setup_judge_context(question->setup, run->plan),
                         question->setup->snapshot, attempts, run->watched.placeholders, NULL});
    const char *command = question->options->command;
    Findings denials = {0};
    if (run->asked || run->refused) {
        Decision decision = policy_decide(policy, OP_BASH, command);
        /* The run has settled what the rules left open. */
        if (run->refused && !run->asked && decision.verdict == VERDICT_NONE)
            decision.verdict = VERDICT_DENY;
        LIST_ADD(denials, denial_create(KIND_DENIED_APPROVAL, (Attempt){OP_BASH, .target = command},
                                        decision, question->machine));
    }
    EACH (denial, found)
        LIST_ADD(denials, denial);
    return denials;
}

bool inquiry_loses_work(const Inquiry *inquiry, const Finding *denial)
{
    const Question *question = inquiry->question;
    const char *command = question->options->command;
    /* After a pipe or a semicolon, the status is that of another program. */
    const bool hides_status = strpbrk(command, "|;\n") && shell_parse(command).parts.count != 1;
    return denial_loses_work(denial, question->machine) ||
           (hides_status && denial->attempt.is_told &&
            (denial->kind == KIND_DENIED_WRITE || denial->kind == KIND_DENIED_HOST));
}

static const CommandRun *run_in_sound_lab(Inquiry *inquiry, CommandRunOptions options)
{
    const Question *question = inquiry->question;
    for (int round = 1;; round++) {
        inquiry->runs += !options.is_control;
        question->options->tell(options.is_control
                                    ? "A run with no sandbox"
                                    : text_format("Run %zu of the command", inquiry->runs));
        options.copied = inquiry->copied;
        CommandRun *started = options.is_control ? inquiry->started_control : NULL;
        if (started)
            inquiry->started_control = NULL;
        const CommandRun *run =
            command_run_finish(question, started ? started : command_run_start(question, options));
        const Strings wanted = lab_faults_paths_to_copy(question, run);
        if (!wanted.count || round == MOST_COPYING_ROUNDS)
            return run;
        EACH (path, wanted)
            if (!paths_holding(inquiry->copied, path))
                LIST_ADD(inquiry->copied, path);
    }
}

static bool has_touched(const CommandRun *run, const char *path)
{
    EACH (attempt, run->attempts)
        if (operations[attempt.op].writes && path_within(attempt.target, path))
            return true;
    return false;
}

static bool has_written_below(const CommandRun *run, const char *folder)
{
    EACH (attempt, run->attempts)
        if (operations[attempt.op].writes && !attempt.error &&
            path_within(attempt.target, folder) && !text_equals(attempt.target, folder))
            return true;
    return false;
}

/* make and many scripts skip what exists. An unused folder is no such sign if the command leaves
 * it empty with no sandbox too. */
static Strings find_maybe_skipped(Inquiry *inquiry, RemedyList opened, const CommandRun *run)
{
    const Question *question = inquiry->question;
    Strings paths = {0};
    if (!command_run_succeeds(run) || !question->strace || question->options->is_in_place)
        return paths;
    EACH (remedy, opened)
        if (remedy->opened && strings_have(run->unused, remedy->opened) &&
            !has_touched(run, remedy->opened) &&
            (user_steps_have(remedy->amendment.steps,
                             (UserStep){USER_STEP_CREATE_FILE, .subject = remedy->opened}) ||
             has_written_below(inquiry_control(inquiry)->run, remedy->opened)))
            LIST_ADD(paths, remedy->opened);
    return paths;
}

const RunRecord *inquiry_run(Inquiry *inquiry, RemedyList opened, CommandRunOptions options)
{
    const Question *question = inquiry->question;
    const CommandRun *run = run_in_sound_lab(inquiry, options);
    /* A program can use a file, such as a lock, and leave it as it was. */
    if (!options.is_traced && find_maybe_skipped(inquiry, opened, run).count) {
        options.is_traced = true;
        run = run_in_sound_lab(inquiry, options);
    }
    const Strings skipped = find_maybe_skipped(inquiry, opened, run);
    RunRecord *record = NEW(RunRecord);
    *record = (RunRecord){opened,
                          run,
                          find_denials(question, run),
                          .skipped = skipped,
                          .works = command_run_succeeds(run) && !run->asked && !skipped.count,
                          .number = inquiry->records.count + 1};
    EACH (denial, record->denials) {
        LIST_ADD(record->reached, denial_key(denial));
        record->works &= !inquiry_loses_work(inquiry, denial);
    }
    EACH (host, run->passed_hosts)
        LIST_ADD(record->reached, host);
    if (!options.is_control && !options.has_stand_ins)
        LIST_ADD(inquiry->records, record);
    return record;
}

bool inquiry_may_run(Inquiry *inquiry)
{
    inquiry->was_cut_short |= inquiry->runs >= INQUIRY_MOST_RUNS;
    return !inquiry->was_cut_short;
}

const RunRecord *inquiry_try(Inquiry *inquiry, RemedyList opened, bool is_traced)
{
    CommandRunOptions options = inquiry_options(inquiry, opened);
    options.is_traced = is_traced && inquiry->question->strace;
    EACH (record, inquiry->records)
        if (remedies_are_among(opened, record->opened) &&
            remedies_are_among(record->opened, opened) &&
            record->run->options.is_traced >= options.is_traced)
            return record;
    return inquiry_run(inquiry, opened, options);
}

static CommandRunOptions control_options(const Inquiry *inquiry)
{
    CommandRunOptions options = inquiry_options(inquiry, (RemedyList){0});
    options.is_control = options.is_traced = true;
    return options;
}

void inquiry_start_control(Inquiry *inquiry)
{
    inquiry->started_control = command_run_start(inquiry->question, control_options(inquiry));
}

const RunRecord *inquiry_control(Inquiry *inquiry)
{
    if (!inquiry->control)
        inquiry->control = inquiry_run(inquiry, (RemedyList){0}, control_options(inquiry));
    return inquiry->control;
}

void inquiry_end(Inquiry *inquiry)
{
    if (inquiry->started_control && !inquiry->started_control->lab.start_error)
        child_kill(&inquiry->started_control->lab);
}

void inquiry_forget(Inquiry *inquiry)
{
    inquiry->obstacles = (Obstacles){0};
    inquiry->by_key = (Table){0};
    inquiry->granter.reads = inquiry->granter.changing = (Strings){0};
}

static bool was_skipped(const Inquiry *inquiry, const Remedy *remedy)
{
    EACH (record, inquiry->records)
        if (remedy->opened && strings_have(record->skipped, remedy->opened))
            return true;
    return false;
}

static void choose_remedy(Inquiry *inquiry, Obstacle *obstacle)
{
    const CommandRun *run = obstacle->first_seen;
    const WhyOptions *options = inquiry->question->options;
    const RemedyList offered =
        denials_remedies(&inquiry->granter, obstacle->denial,
                         (DenialCircumstances){run->watched.placeholders, run->outcome.unconfined,
                                               options->command, options->agrees_to_host});
    const char *made_once = NULL;
    EACH (remedy, offered) {
        obstacle->remedy = remedy;
        if (was_skipped(inquiry, remedy))
            made_once = remedy->opened;
        else if (!strings_have(obstacle->failed, remedy->sentence) &&
                 !strings_have(obstacle->in_the_way, remedy->sentence))
            break;
    }
    if (!made_once || !obstacle->remedy->cost || obstacle->remedy->instead)
        return;
    Remedy *wider = NEW(Remedy);
    *wider = *obstacle->remedy;
    wider->instead = text_format(
        "Run the command once yourself, outside the sandbox. It leaves %s alone once that exists.",
        machine_abbreviate(inquiry->question->machine, made_once));
    wider->instead_is_partial = true;
    obstacle->remedy = wider;
}

void inquiry_reconsider(Inquiry *inquiry)
{
    EACH (obstacle, inquiry->obstacles) {
        obstacle->in_the_way = (Strings){0};
        choose_remedy(inquiry, obstacle);
    }
}

Obstacle *inquiry_add(Inquiry *inquiry, const Finding *denial, const CommandRun *seen_in)
{
    const char *key = denial_key(denial);
    Obstacle *obstacle = table_get(&inquiry->by_key, key);
    if (!obstacle) {
        *(obstacle = NEW(Obstacle)) = (Obstacle){denial, .first_seen = seen_in};
        table_set(&inquiry->by_key, key, obstacle);
        LIST_ADD(inquiry->obstacles, obstacle);
        if (denial->kind == KIND_DENIED_READ &&
            question_file_kind(inquiry->question, denial->attempt.target) == FILE_REGULAR)
            LIST_ADD(inquiry->granter.reads, denial->attempt.target);
        choose_remedy(inquiry, obstacle);
    }
    obstacle->last_seen = seen_in;
    return obstacle;
}

/* What was created for the command went unused, and it asked for another name beside it. */
static void notice_changing_names(Inquiry *inquiry, const RunRecord *record, Findings denials)
{
    EACH (remedy, record->opened) {
        if (!remedy->opened || !remedy->amendment.steps.count ||
            has_touched(record->run, remedy->opened))
            continue;
        EACH (denial, denials)
            if (denial->kind == KIND_DENIED_WRITE &&
                !table_get(&inquiry->by_key, denial_key(denial)) &&
                path_within(denial->attempt.target, path_parent(remedy->opened)))
                LIST_ADD(inquiry->granter.changing, path_parent(remedy->opened));
    }
}

bool inquiry_has_opened_secret(const RunRecord *record)
{
    EACH (remedy, record->opened)
        if (remedy->shows == SHOWS_SECRET)
            return true;
    return false;
}

/* A lock or a link has to be new, so the empty one that was made for a grant stands in its way. The
 * program finds that out by trying, or by looking first. */
static bool has_met_own_file(const RunRecord *record, const Remedy *remedy, bool has_met_more)
{
    const char *path = remedy->opened;
    if (!path || !remedy->amendment.steps.count || !remedies_have(record->opened, remedy))
        return false;
    bool has_found_it = false, has_gone_on = has_met_more;
    EACH (attempt, record->run->attempts) {
        has_found_it |= (attempt.op == OP_CREATE || attempt.op == OP_MKDIR) &&
                        text_equals(attempt.error, "EEXIST") && text_equals(attempt.target, path);
        has_gone_on |=
            operations[attempt.op].writes && !attempt.error && path_within(attempt.target, path);
    }
    return (has_found_it && !has_gone_on) ||
           (record->run->options.is_traced && !has_touched(record->run, path) &&
            user_steps_have(remedy->amendment.steps,
                            (UserStep){USER_STEP_CREATE_FILE, .subject = path}));
}

void inquiry_learn(Inquiry *inquiry, const RunRecord *record)
{
    const Findings denials = inquiry_denials_to_tell(inquiry, record);
    if (record->run->options.is_traced)
        notice_changing_names(inquiry, record, denials);
    EACH (folder, record->run->with_code)
        LIST_ADD(inquiry->granter.projects, folder);
    const size_t known = inquiry->obstacles.count;
    Obstacles met = {0};
    EACH (denial, denials) {
        LIST_ADD(met, inquiry_add(inquiry, denial, record->run));
        if (!table_get(&inquiry->told, denial_key(denial)))
            inquiry->question->options->tell_denial(denial);
        table_set(&inquiry->told, denial_key(denial), denial);
    }
    if (!record->works)
        EACH (obstacle, inquiry->obstacles)
            if (has_met_own_file(record, obstacle->remedy, inquiry->obstacles.count > known))
                LIST_ADD(obstacle->in_the_way, obstacle->remedy->sentence);
    /* A socket shows only while its remedy is tried, which so says nothing against that. */
    EACH (obstacle, met)
        if (obstacle->denial->kind != KIND_DENIED_SOCKET &&
            remedies_have(record->opened, obstacle->remedy))
            LIST_ADD(obstacle->failed, obstacle->remedy->sentence);
    EACH (obstacle, inquiry->obstacles)
        choose_remedy(inquiry, obstacle);
}
