/* The pages of summary.h. */
#include <stdint.h>
#include <string.h>

#include "base/escape.h"
#include "commands/fix/summary.h"
#include "remedy/sentence.h"
#include "reports/clean.h"
#include "reports/next-step.h"
#include "reports/pages.h"
#include "reports/report.h"
#include "reports/terminal.h"

enum {
    MOST_ITEMS = 12, /* of each list */
    STEPS_FOR_A_RANK = 3,
    LONGEST_STEP = 900,
    NAMED_AT_MOST = 4,
    LOCKS_NAMED_AT_MOST = 6,
    LINES_OF_REVIVED = 4,
};

DECLARE_GROUPS(ReasonGroups, ReasonGroup, RemedyNotes);

typedef struct {
    const FixSummary *summary;
    SummaryView view;
    const Result *after; /* cleaned */
    GroupedFindings remaining;
    RemedyNotes mended;
    ReasonGroups left;
    Strings written, to_write;
    Strings deleted, to_delete; /* placeholders */
} FixScreen;

static PageItem item_of(Tone tone, const char *label, const char *text)
{
    return (PageItem){label, .tone = tone, .title = escape_text(text_or_empty(text))};
}

static void add_line(PageItem *item, const char *lead, const char *text)
{
    if (text)
        rows_add(&item->rows, NULL, phrase_pair(lead, " ", escape_text(text)));
}

/* `place` is the item's in its list, from 0. The lists grow side by side. */
static void add_ranked(const Page *page, PageItems *items, PageItem item, size_t place,
                       Omission *omitted)
{
    item.rank = place + 1;
    item.counted_as = omitted;
    if (page->size == PAGE_SCREEN && place >= MOST_ITEMS)
        omitted->count++;
    else
        LIST_ADD(*items, item);
}

static bool has_steps(RemedyNote note)
{
    return note.remedy->amendment.steps.count;
}

/* The steps have lines of their own below, so they are the first to give way. */
static RemedyNotes edits_first(RemedyNotes mended)
{
    RemedyNotes sorted = {0};
    EACH (note, mended)
        if (!has_steps(note))
            LIST_ADD(sorted, note);
    EACH (note, mended)
        if (has_steps(note))
            LIST_ADD(sorted, note);
    return sorted;
}

static ReasonGroups group_by_reason(RemedyNotes left)
{
    ReasonGroups groups = {0};
    EACH (note, left)
        GROUPS_ADD(groups, note.text, note);
    return groups;
}

static PageItem item_of_mended(const FixScreen *screen, RemedyNote note, bool has_diff)
{
    const Remedy *remedy = note.remedy;
    const char *change = sentence_of_amendment(&remedy->amendment, screen->summary->machine);
    /* Without the diff, an edit says more than its finding does. */
    PageItem item = !has_diff && change && !has_steps(note)
                        ? item_of(TONE_GOOD, "edit", change)
                        : item_of(TONE_GOOD, "mends", remedy->finding);
    if (screen->view.verbose) {
        add_line(&item, "Change:", change);
        add_line(&item, "Proof:", note.text);
    }
    if (!summary_revived_file(remedy))
        add_line(&item, "Limit:", remedy->limit);
    return item;
}

/* However short the screen is, it says what a grant costs, and which programs start to run. */
void summary_add_dangers(Page *page, RemedyNotes mended)
{
    PageItems items = {0};
    EACH (note, mended)
        if (note.remedy->cost)
            LIST_ADD(items,
                     item_of(TONE_WARN, "cost",
                             text_format("%s: %s", note.remedy->finding, note.remedy->cost)));
    EACH (note, mended) {
        const char *file = summary_revived_file(note.remedy);
        if (!file)
            continue;
        PageItem item = item_of(TONE_WARN, "note", text_format("%s: %s", file, note.remedy->limit));
        item.lines = LINES_OF_REVIVED;
        LIST_ADD(items, item);
    }
    page_add_items(page, (PageSection){.items = items});
}

static PageItem item_of_left(const ReasonGroup *group, bool verbose)
{
    const bool is_brief = !verbose && group->members.count > 1;
    Strings names = {0}, fixes = {0};
    bool share_fix = true;
    EACH (note, group->members) {
        const char *subject = is_brief ? note.remedy->subject : NULL;
        const char *fix = summary_fix_by_hand(note);
        if (!subject || !strings_have(names, subject))
            LIST_ADD(names, subject ? subject : note.remedy->finding);
        if (fix && !(is_brief && fixes.count) && !strings_have(fixes, fix))
            LIST_ADD(fixes, fix);
        share_fix &= fix && strings_have(fixes, fix);
    }
    PageItem item =
        item_of(TONE_WARN, "leaves", phrase_list(names, is_brief ? NAMED_AT_MOST : SIZE_MAX));
    add_line(&item, NULL, group->key);
    EACH (fix, fixes)
        add_line(&item, is_brief && !share_fix ? "For one of them:" : "By hand:", fix);
    return item;
}

void summary_add_left(Page *page, const FixSummary *summary, bool verbose)
{
    const ReasonGroups left = group_by_reason(summary->outcome->left);
    Omission *omitted = page_omit(page, 0, "thing that it leaves", "things that it leaves");
    PageItems items = {0};
    for (size_t i = 0; i < left.list.count; i++)
        add_ranked(page, &items, item_of_left(left.list.items[i], verbose), i, omitted);
    const Strings steps = sentence_of_steps(
        user_steps_split(summary->outcome->after->drafts.steps, true), summary->machine);
    EACH (step, steps)
        LIST_ADD(items, (PageItem){"to do", .tone = TONE_WARN, .title = escape_text(step),
                                   .is_command = true});
    page_add_items(page, (PageSection){.items = items});
}

static void add_changes(Page *page, const FixScreen *screen, bool has_diff)
{
    const bool verbose = screen->view.verbose;
    const Strings notes = screen->summary->notes;
    PageItems items = {0};
    Omission *omitted = page_omit(page, 0, "more repair", "more repairs");
    for (size_t i = 0; i < screen->mended.count; i++)
        add_ranked(page, &items, item_of_mended(screen, screen->mended.items[i], has_diff), i,
                   omitted);
    if (screen->to_delete.count)
        LIST_ADD(items,
                 item_of(TONE_WARN, "delete",
                         phrase_list(screen->to_delete, verbose ? SIZE_MAX : NAMED_AT_MOST)));
    omitted = page_omit(page, 0, "thing that it leaves", "things that it leaves");
    for (size_t i = 0; i < screen->left.list.count; i++)
        add_ranked(page, &items, item_of_left(screen->left.list.items[i], verbose), i, omitted);
    omitted = page_omit(page, 0, "note", "notes");
    for (size_t i = 0; i < notes.count; i++)
        add_ranked(page, &items, item_of(TONE_QUIET, "note", notes.items[i]), i, omitted);
    page_add_items(page, (PageSection){.items = items});
}

static PageItems items_of_steps(const FixScreen *screen, bool has_diff, Omission *omitted)
{
    PageItems items = {0};
    const Drafts taken = {.steps = screen->summary->outcome->after->drafts.steps};
    const char *done = summary_tell_steps(&taken, screen->summary->machine);
    if (screen->summary->on_disk && *done)
        LIST_ADD(items, (PageItem){"also", .tone = TONE_GOOD, .title = escape_text(done),
                                   .lines = STEP_SUMMARY_LINES});
    EACH (step, screen->summary->steps) {
        if (!screen->view.verbose && strlen(step) > LONGEST_STEP) {
            omitted->count++;
            continue;
        }
        PageItem item = item_of(TONE_WARN, screen->summary->on_disk ? "to do" : "step", step);
        item.is_command = true;
        item.rank = has_diff ? 1 : 1 + items.count / STEPS_FOR_A_RANK;
        item.counted_as = omitted;
        LIST_ADD(items, item);
    }
    return items;
}

static Headline headline_of_fix(const FixScreen *screen)
{
    const size_t count = screen->mended.count;
    if (!count)
        return (Headline){"", "There is no change to offer", TONE_PLAIN};
    const char *proved = phrase_count(count, "repair was proved on a copy of your settings",
                                      "repairs were proved on a copy of your settings");
    if (screen->deleted.count)
        proved = text_format("%s. Deleted %s", proved,
                             phrase_count(screen->deleted.count, "empty file", "empty files"));
    if (!screen->written.count && (screen->deleted.count || screen->summary->undo_record))
        return (Headline){"", proved, TONE_PLAIN};
    if (!screen->written.count)
        return (Headline){"", text_format("%s. Nothing was written", proved), TONE_PLAIN};
    return (Headline){"", text_format("%s. Wrote %s", proved, text_join(screen->written, ", ")),
                      TONE_PLAIN};
}

static NextStep next_after_fix(const FixScreen *screen)
{
    const Result *after = screen->after;
    const FixSummary *summary = screen->summary;
    const UserSteps steps = summary->outcome->after->drafts.steps;
    const char *run_steps = !user_steps_split(steps, true).count ? NULL
                            : summary->on_disk ? "Run each TO DO command yourself."
                                               : "Only you can unset a variable.";
    Strings effects = {0};
    if (screen->to_write.count)
        LIST_ADD(effects, text_format("changes %s", text_join(screen->to_write, ", ")));
    if (screen->to_delete.count)
        LIST_ADD(effects, text_format("deletes %s", phrase_count(screen->to_delete.count,
                                                                 "empty file", "empty files")));
    if (!summary->on_disk && user_steps_split(steps, false).count)
        LIST_ADD(effects, "takes each STEP");
    if (effects.count && screen->view.can_write)
        return next_step_with_options(
            after,
            phrase_pair(text_format("--write %s.", text_join(effects, ", and ")), " ", run_steps),
            screen->view.harden ? "fix --harden --write" : "fix --write");
    if (!screen->view.can_write)
        return (NextStep){
            .promise = phrase_pair("fix cannot write these settings, so apply the diff yourself.",
                                   " ", run_steps)};
    const char *undo = summary->undo_record ? "`sandcheck fix --undo` takes this back." : NULL;
    const char *done = phrase_pair(undo, " ", run_steps);
    const ReportFindings remaining = screen->remaining.ranked;
    const bool can_harden = next_step_has_change(remaining, true);
    if (!screen->view.harden && !run_steps && can_harden && next_step_of(after, remaining).command)
        return next_step_with_options(
            after, phrase_pair(done, " ", "--harden also closes what your settings leave open."),
            "fix --harden");
    /* A check does not know which changes failed their proof, and would offer them again. */
    const bool would_repeat =
        next_step_has_change(remaining, false) || (screen->view.harden && can_harden);
    return screen->mended.count && !would_repeat ? next_step_with_options(after, done, "check")
                                                 : (NextStep){.promise = *done ? done : NULL};
}

/* Hardening never opens anything, so what everyday work still needs is the user's next task. */
static void add_work_hints(Page *page, bool asks_first)
{
    LIST_ADD(page->closing,
             "If a command of yours now fails, `sandcheck why -- COMMAND` finds what it needs.");
    if (asks_first)
        LIST_ADD(page->closing, "To run sandboxed commands with no prompt, set "
                                "sandbox.autoAllowBashIfSandboxed to true.");
}

static PageSection section_of_check(const FixScreen *screen)
{
    Page *check = NEW(Page);
    *check = screen->view.verbose
                 ? result_page(screen->after, LIMIT_NONE)
                 : (Page){.headline = headline_of(screen->after, &screen->remaining)};
    return (PageSection){screen->mended.count ? "With all of that done, the check reports:" : NULL,
                         .page = check};
}

static Page page_of(const FixScreen *screen, bool has_diff)
{
    const FixSummary *summary = screen->summary;
    const bool verbose = screen->view.verbose;
    Page page = {verbose ? PAGE_WHOLE : PAGE_SCREEN, .headline = headline_of_fix(screen)};
    Omission *omitted_steps = page_omit(&page, 0, "step", "steps");
    const PageItems steps = items_of_steps(screen, has_diff, omitted_steps);
    page_omit(&page, !has_diff && summary->files.count, "the diff", NULL);
    summary_add_dangers(&page, screen->mended);
    EACH (file, summary->files)
        if (has_diff)
            LIST_ADD(page.sections, (PageSection){.diff = file.diff});
    add_changes(&page, screen, has_diff);
    page_add_items(&page, (PageSection){.items = steps});
    LIST_ADD(page.sections, section_of_check(screen));
    page_omit(&page, verbose ? 0 : screen->remaining.ranked.count, "remaining finding",
              "remaining findings");
    LIST_ADD(page.closing, text_format("As things stand, the verdict is: %s",
                                       result_verdict_names[summary->verdict]));
    if (screen->view.harden && screen->written.count)
        add_work_hints(&page, screen->view.asks_first);
    page.next = next_after_fix(screen);
    return page;
}

static bool are_narrow(ChangedFiles files)
{
    EACH (file, files) {
        const Strings lines = terminal_lines(file.diff);
        EACH (line, lines)
            if (terminal_columns(line) > SCREEN_COLUMNS)
                return false;
    }
    return true;
}

Page summary_page(const FixSummary *summary, SummaryView view)
{
    const FixOutcome *outcome = summary->outcome;
    FixScreen screen = {
        summary, view, clean_results(results_of_one(view.after), CLEAN_CONTROLS).items[0],
        .mended = edits_first(outcome->mended), .left = group_by_reason(outcome->left)};
    screen.remaining = findings_group(screen.after);
    EACH (file, summary->files) {
        Strings *into = summary->undo_record && file.path ? &screen.written : &screen.to_write;
        LIST_ADD(*into, literal(escape_text(file.label)));
    }
    EACH (path, outcome->after->drafts.removals) {
        Strings *into = strings_have(summary->deleted, path) ? &screen.deleted : &screen.to_delete;
        LIST_ADD(*into, machine_abbreviate(summary->machine, path));
    }
    const Page with_diff = page_of(&screen, true);
    return view.verbose || (are_narrow(summary->files) && page_fits(&with_diff, 1))
               ? with_diff
               : page_of(&screen, false);
}

/* A policy can take a dozen locks, so each gets one line, and its price another. */
static PageItems items_of_locks(const FixOutcome *outcome)
{
    PageItems items = {0};
    EACH (note, outcome->mended) {
        const Edit *first = &note.remedy->amendment.edits.items[0];
        Strings values = {0};
        EACH (edit, note.remedy->amendment.edits)
            LIST_ADD(values,
                     text_format("%s: %s", edit.key, json_dumps(edit.value, JSON_ENCODE_ANY)));
        PageItem item =
            item_of(TONE_GOOD, first->kind == EDIT_SET ? "set" : "add", text_join(values, ", "));
        add_line(&item, NULL, note.remedy->limit);
        LIST_ADD(items, item);
    }
    const ReasonGroups left = group_by_reason(outcome->left);
    EACH (group, left.list) {
        Strings names = {0};
        EACH (note, group->members)
            LIST_ADD(names, note.remedy->finding);
        PageItem item = item_of(TONE_WARN, "leaves", phrase_list(names, LOCKS_NAMED_AT_MOST));
        add_line(&item, NULL, group->key);
        LIST_ADD(items, item);
    }
    return items;
}

static size_t count_attempts_that_get_through(const Result *result)
{
    size_t count = 0;
    EACH (check, result->checks)
        count += check->origin == ORIGIN_OVERRIDE && check->status == STATUS_LEAK;
    return count;
}

static void add_locked_files(Page *page, const FixSummary *summary)
{
    Strings actions = {0};
    EACH (file, summary->files) {
        const char *path = file.path ? literal(escape_text(file.path)) : NULL;
        if (path && summary->undo_record)
            LIST_ADD(page->closing,
                     text_format("Wrote %s. To take that back: sandcheck fix --undo", path));
        else
            LIST_ADD(actions, path ? text_format("add --write to change %s", path)
                                   : "make these changes in your policy");
    }
    if (actions.count)
        page->next_action =
            text_format("%s. --format json has the diff.", text_join(actions, ", and "));
}

Page summary_page_of_locks(const FixSummary *summary, bool verbose)
{
    const FixOutcome *outcome = summary->outcome;
    if (!outcome->mended.count) {
        Page page = report_page(results_of_one(outcome->after->result), verbose);
        page.conclusion = "There is no lock to add.";
        return page;
    }
    bool is_measured = false;
    EACH (check, outcome->after->result->checks)
        is_measured |= check->origin == ORIGIN_OVERRIDE && record_is_measured(check);
    /* No lock is left out, since the user may have to copy each. */
    Page page = {PAGE_WHOLE, .wraps_in_pipes = true,
                 .headline.sentence = text_format(
                     is_measured ? "%s proved on a copy of your managed policy"
                                 : "%s predicted to work, and not measured",
                     phrase_count(outcome->mended.count, "change was", "changes were"))};
    page_add_items(&page, (PageSection){.items = items_of_locks(outcome)});
    LIST_ADD(page.closing,
             text_format("Attempts that get through: %zu without these changes, %zu with them.",
                         count_attempts_that_get_through(outcome->before->result),
                         count_attempts_that_get_through(outcome->after->result)));
    add_locked_files(&page, summary);
    return page;
}

Page summary_page_of_undo(const Undo *undo)
{
    Page page = {PAGE_WHOLE, .headline.sentence = "Undid the last write."};
    EACH (file, undo->files)
        rows_add(
            &page.facts, NULL,
            literal(text_format("%-10s %s", summary_undo_action(file), escape_text(file.path))));
    EACH (addition, undo->taken_back)
        rows_add(&page.facts, NULL,
                 literal(text_format("%-10s %s", addition.old_size < 0 ? "removed" : "restored",
                                     escape_text(addition.path))));
    EACH (addition, undo->kept)
        rows_add(&page.facts, NULL,
                 literal(text_format("%-10s %s, which has been used since", "kept",
                                     escape_text(addition.path))));
    if (undo->extras.is_plugin)
        LIST_ADD(page.closing, "The plugin is removed.");
    LIST_ADD(page.closing, "What it mended is open again. To see that: sandcheck check");
    if (undo->earlier)
        LIST_ADD(page.closing, "To undo the write before it too: sandcheck fix --undo");
    return page;
}
