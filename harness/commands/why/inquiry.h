/* The runs of one question so far, with each denial that they met and what is being tried on it.
 */
#pragma once

#include "commands/why/command-run.h"
#include "remedy/denials.h"

enum { INQUIRY_MOST_RUNS = 40 };

typedef struct {
    const Finding *denial;
    const CommandRun *first_seen, *last_seen;
    Strings failed;       /* the sentences of the remedies in spite of which it came again */
    Strings in_the_way;   /* and of those whose new file or folder seemed to stop the command */
    const Remedy *remedy; /* the first that has not failed */
    bool is_guess;        /* no trace shows it: it counts only if opening it helps */
} Obstacle;
typedef LIST_OF(Obstacle *) Obstacles;

typedef struct {
    RemedyList opened;
    const CommandRun *run;
    Findings denials; /* their names may have been built from a secret */
    Strings reached;  /* the keys of its denials, and the hosts that the sandbox let it ask for */
    Strings skipped;  /* what it took for done, since that was created for a grant */
    bool works;       /* with nobody there to approve it, and with no part of its work lost */
    size_t number;    /* in the order of the runs, from 1 */
} RunRecord;

typedef struct {
    const Question *question;
    const Drafts *own_drafts;
    Granter granter;
    Obstacles obstacles;
    Table by_key;
    LIST_OF(const RunRecord *) records; /* the first is under the user's own settings */
    const RunRecord *control;
    CommandRun *started_control; /* until it is asked for */
    Strings copied;              /* into each lab */
    Strings withheld;            /* names that may have been built from a secret */
    Table told;                  /* the keys of the denials that the user has been shown */
    size_t runs;                 /* under Claude Code */
    int seconds;                 /* that a run may take */
    bool was_cut_short;          /* by the limit on runs */
} Inquiry;

Inquiry *inquiry_start(const Question *question);
/* The options that every run of this inquiry has. */
CommandRunOptions inquiry_options(const Inquiry *inquiry, RemedyList opened);
/* False, and from then on `was_cut_short`, at the limit on runs. */
bool inquiry_may_run(Inquiry *inquiry);
/* Runs the command. If the lab gets in its way, that is mended, and it runs again. */
const RunRecord *inquiry_run(Inquiry *inquiry, RemedyList opened, CommandRunOptions options);
/* Runs it with those remedies, unless that has been done. */
const RunRecord *inquiry_try(Inquiry *inquiry, RemedyList opened, bool is_traced);
/* Takes in the denials of that run, and moves on from each remedy that did not help. */
void inquiry_learn(Inquiry *inquiry, const RunRecord *record);
/* Forgets the denials, for a new start from better evidence. */
void inquiry_forget(Inquiry *inquiry);
/* For when a cause that no trace shows has come to light: nothing counts as in the way. */
void inquiry_reconsider(Inquiry *inquiry);
Obstacle *inquiry_add(Inquiry *inquiry, const Finding *denial, const CommandRun *seen_in);
bool inquiry_has_opened_secret(const RunRecord *record);
/* The traced run with no sandbox, which is made once. It may be started ahead, beside another. */
void inquiry_start_control(Inquiry *inquiry);
const RunRecord *inquiry_control(Inquiry *inquiry);
/* Ends what was started ahead, and not needed. */
void inquiry_end(Inquiry *inquiry);
const Drafts *inquiry_drafts(const Inquiry *inquiry, RemedyList opened);
bool remedies_have(RemedyList remedies, const Remedy *wanted);
/* Whether each of `some` is among `all`. */
bool remedies_are_among(RemedyList some, RemedyList all);

/* In secret-names.c: the denials of that run, with no name that it may have built from a secret. */
Findings inquiry_denials_to_tell(Inquiry *inquiry, const RunRecord *record);
/* `output` without those names, and without the value of any secret variable. */
const char *inquiry_output_to_tell(const Inquiry *inquiry, const char *output);
/* Whether a run that meets this denial has not worked, even if it exits 0. */
bool inquiry_loses_work(const Inquiry *inquiry, const Finding *denial);
