#include "commands/why/fewest.h"

#include "base/path.h"

enum { MOST_FILES_FOR_A_FOLDER = 3 };

typedef struct {
    Inquiry *inquiry;
    const RunRecord *furthest;
    Strings goal;
} Aim;

static bool meets_goal(const Aim *aim, const RunRecord *record)
{
    bool has_all = aim->goal.count && command_run_is_sound(record->run);
    EACH (mark, aim->goal)
        has_all &= strings_have(record->reached, mark);
    return has_all || record->works;
}

/* That it fails without one remedy has to be seen after it has worked: the first failure may have
 * been chance. A prompt stays until it is mended, whatever else is opened. */
static bool suffices(const Aim *aim, RemedyList opened, bool is_proof)
{
    Inquiry *inquiry = aim->inquiry;
    const bool needs_trace = aim->goal.count && aim->furthest->run->options.is_traced;
    EACH (record, inquiry->records)
        if (command_run_is_sound(record->run) && remedies_are_among(opened, record->opened) &&
            record->run->options.is_traced >= needs_trace &&
            (!is_proof || record->number > aim->furthest->number || !aim->furthest->works) &&
            (!meets_goal(aim, record) || record->run->asked > aim->furthest->run->asked))
            return false;
    if (!inquiry_may_run(inquiry))
        return false;
    CommandRunOptions options = inquiry_options(inquiry, opened);
    options.is_traced = needs_trace;
    const RunRecord *record = inquiry_run(inquiry, opened, options);
    return meets_goal(aim, record) && record->run->asked <= aim->furthest->run->asked;
}

/* Takes as much of `doubtful` out of `kept` as can be spared, by halving. */
static RemedyList drop_unneeded(const Aim *aim, RemedyList kept, RemedyList doubtful)
{
    RemedyList without = {0};
    EACH (remedy, kept)
        if (!remedies_have(doubtful, remedy))
            LIST_ADD(without, remedy);
    if (!doubtful.count || suffices(aim, without, doubtful.count == 1))
        return without;
    if (doubtful.count == 1)
        return kept;
    const size_t half = doubtful.count / 2;
    kept = drop_unneeded(aim, kept, (RemedyList){doubtful.items, half, 0});
    return drop_unneeded(aim, kept, (RemedyList){doubtful.items + half, doubtful.count - half, 0});
}

static RemedyList minimise(const Aim *aim)
{
    RemedyList choices = {0}, others = {0};
    EACH (remedy, aim->furthest->opened)
        if (remedy->cost)
            LIST_ADD(choices, remedy);
        else
            LIST_ADD(others, remedy);
    return drop_unneeded(aim, drop_unneeded(aim, aim->furthest->opened, choices), others);
}

/* A program that finds no folder never asks for the files in it. Once it has, they may be enough.
 */
static RemedyList narrow_reads(const Aim *aim, RemedyList needed)
{
    Inquiry *inquiry = aim->inquiry;
    const Question *question = inquiry->question;
    RemedyList narrower = {0};
    EACH (remedy, needed) {
        Attempts files = {0};
        const bool is_read_folder = remedy->opened && remedy->opens_for == OP_READ &&
                                    question_file_kind(question, remedy->opened) == FILE_FOLDER;
        for (size_t i = 0; is_read_folder && i < aim->furthest->run->attempts.count; i++) {
            const Attempt attempt = aim->furthest->run->attempts.items[i];
            if (attempt.op == OP_READ && !attempt.only_looks && !attempt.error &&
                path_within(attempt.target, remedy->opened) &&
                question_file_kind(question, attempt.target) == FILE_REGULAR)
                LIST_ADD(files, attempt);
        }
        if (!files.count || files.count > MOST_FILES_FOR_A_FOLDER) {
            LIST_ADD(narrower, remedy);
            continue;
        }
        EACH (file, files) {
            file.program = NULL;
            const Finding *denial = denial_create(
                KIND_DENIED_READ, file, policy_decide(question->plan->policy, OP_READ, file.target),
                question->machine);
            const Remedy *found = denial->decision->verdict == VERDICT_DENY
                                      ? inquiry_add(inquiry, denial, aim->furthest->run)->remedy
                                      : NULL;
            if (found && !remedies_have(narrower, found))
                LIST_ADD(narrower, found);
        }
    }
    return !remedies_are_among(needed, narrower) && suffices(aim, narrower, false) ? narrower
                                                                                   : needed;
}

RemedyList fewest_remedies(Inquiry *inquiry, const RunRecord *furthest, Strings goal)
{
    const Aim aim = {inquiry, furthest, goal};
    return narrow_reads(&aim, minimise(&aim));
}
