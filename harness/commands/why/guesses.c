#include "commands/why/guesses.h"

#include "base/path.h"
#include "commands/why/command-shell.h"

void guess_sockets(Inquiry *inquiry, const CommandRun *latest)
{
    const Findings denials = inquiry->control->denials;
    EACH (denial, denials) {
        if (denial->kind != KIND_DENIED_SOCKET)
            continue;
        const Finding *unnamed =
            denial_create(KIND_DENIED_SOCKET,
                          (Attempt){OP_UNIX, .target = "", .program = denial->attempt.program},
                          *denial->decision, inquiry->question->machine);
        inquiry_add(inquiry, unnamed, latest)->is_guess = true;
    }
}

void guess_variables(Inquiry *inquiry, const CommandRun *latest)
{
    const Question *question = inquiry->question;
    const Strings names = variables_names(question);
    EACH (name, names) {
        const Finding *denial =
            denial_create(KIND_DENIED_VARIABLE, (Attempt){OP_ENV, .target = name},
                          policy_decide(question->plan->policy, OP_ENV, name), question->machine);
        if (denial->decision->verdict == VERDICT_DENY)
            inquiry_add(inquiry, denial, latest)->is_guess = true;
    }
}

void guess_placeholders(Inquiry *inquiry, const CommandRun *latest)
{
    const Question *question = inquiry->question;
    EACH (obstacle, inquiry->obstacles)
        if (obstacle->denial->kind == KIND_DENIED_BY_PLACEHOLDER)
            return;
    EACH (path, latest->watched.placeholders)
        if (question->machine->git_root && path_within(path, question->machine->project) &&
            question_file_kind(question, path) == FILE_MISSING) {
            const Finding *denial = denial_create(
                KIND_DENIED_BY_PLACEHOLDER, (Attempt){OP_READ, .target = path, .program = "git"},
                policy_decide(question->plan->policy, OP_WRITE, path), question->machine);
            inquiry_add(inquiry, denial, latest)->is_guess = true;
            return;
        }
}
