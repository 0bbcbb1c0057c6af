/* The pages of `diff`: between two saved results, and since a git ref. */
#include <stdint.h>
#include <string.h>

#include "reports/groups.h"
#include "reports/pages.h"
#include "reports/terminal.h"

enum {
    CHANGES_IN_A_SECTION = 10,
    OPENINGS_ON_A_SCREEN = 12,
    OPENINGS_IN_A_SUMMARY = 50,
    EFFECTS_SHOWN = 2,
    NOTES_ON_A_SCREEN = 3,
    LINES_OF_OPENING = 3,
};

DECLARE_GROUPS(ChangeGroups, ChangeGroup, Changes);

static const struct {
    const char *title, *label, *one, *many;
    Tone tone;
} styles[DIFF_GROUP_COUNT] = {
    [DIFF_OPENED] = {"Opened", "opened", "more opening", "more openings", TONE_BAD},
    [DIFF_CLOSED] = {"Closed", "closed", .tone = TONE_GOOD},
    [DIFF_NOT_COMPARED] = {"Not compared", "unknown", "unknown change", "unknown changes",
                           TONE_WARN},
    [DIFF_ACCEPTED] = {"Accepted", "accepted", "accepted change", "accepted changes", TONE_QUIET}};

static size_t count_of(const Comparison *comparison, DiffGroup group)
{
    return comparison_group(comparison, group).count;
}

static Headline changes_headline(const Comparison *comparison)
{
    size_t opened = count_of(comparison, DIFF_OPENED);
    size_t unknown = count_of(comparison, DIFF_NOT_COMPARED);
    if (opened)
        return (Headline){"✗", phrase_count(opened, "thing opened", "things opened"), TONE_BAD};
    if (unknown)
        return (Headline){
            "?", text_format("Nothing was seen to open, but %zu could not be compared", unknown),
            TONE_WARN};
    if (!count_of(comparison, DIFF_CLOSED) && !count_of(comparison, DIFF_UNCHANGED))
        return (Headline){"?", "The results have no measured check in common", TONE_WARN};
    EACH (change, comparison->changes)
        if (change_hinders_work(change))
            return (Headline){"!", "Nothing opened, but some work will now fail or ask first",
                              TONE_WARN};
    return (Headline){"✓", "Nothing opened", TONE_GOOD};
}

static void add_side(PageRows *facts, const char *label, const Result *result)
{
    rows_add(facts, label,
             phrase_pair(result_setting(result), ": ", result_verdict_names[result->verdict]));
    rows_add(facts, "caveat", result->backend.caveat);
}

static const char *state_phrase(const CheckRecord *check)
{
    if (!check)
        return "not checked";
    if (check->predicted && !record_is_measured(check) && check->expected)
        return text_format("%s (predicted)", verdict_names[check->expected]);
    return phrase_pair(record_outcome(check), ", ", check->status == STATUS_LEAK ? "leak" : "");
}

static PageItem item_of_change(DiffGroup group, const Change *change)
{
    PageItem item = {styles[group].label, .tone = styles[group].tone};
    const FindingRecord *finding = change_finding(change);
    if (!finding) {
        const CheckRecord *before = change->check_before, *after = change->check_after;
        item.title = check_title(after ? after : before);
        item.aside = text_format("%s → %s", state_phrase(before), state_phrase(after));
        item.lines = 3;
        return item;
    }
    const char *about = literal(finding->target);
    item.title = text_format(
        "%s (%s %s)",
        phrase_pair(*about ? about : rule_phrase(finding->rule), ": ", finding->message),
        change->finding_after ? "new" : "former", finding_type_name(finding));
    return item;
}

static const char *changes_counts(const Comparison *comparison)
{
    size_t unpaired = count_of(comparison, DIFF_UNPAIRED);
    const char *counts =
        text_format("%zu opened · %zu closed · %zu not compared · %zu unchanged",
                    count_of(comparison, DIFF_OPENED), count_of(comparison, DIFF_CLOSED),
                    count_of(comparison, DIFF_NOT_COMPARED), count_of(comparison, DIFF_UNCHANGED));
    return unpaired ? text_format("%s · %zu not measured in both", counts, unpaired) : counts;
}

static PageItem as_hindrance(PageItem item, const Change *change)
{
    const CheckRecord *check = change->check_after;
    item.label = "work";
    item.tone = TONE_WARN;
    if (check && check->origin == ORIGIN_BUILTIN && check->op == OP_BASH && !check->rule.text &&
        check->expected == VERDICT_ASK && text_equals(check->target, UNLISTED_PROGRAM)) {
        item.title = "Commands in the sandbox now need approval, and fail where nobody can answer.";
        item.aside = NULL;
        rows_put(&item.rows,
                 (PageRow){.text = "Fix: Set " KEY_AUTO_ALLOW_BASH_IF_SANDBOXED " to true."});
    }
    return item;
}

/* One finding often has many targets, which share an item. */
static PageSection section_of(const char *title, DiffGroup group, Changes changes,
                              const Omission *omitted)
{
    ChangeGroups alike = {0};
    EACH (change, changes) {
        const FindingRecord *finding = change_finding(change);
        GROUPS_ADD(alike,
                   finding && finding->target ? KEY_OF(finding->message)
                                              : table_address_key(change),
                   change);
    }
    PageSection section = {.title = title};
    EACH (same, alike.list) {
        PageItem item = item_of_change(group, same->members.items[0]);
        Strings others = {0};
        for (size_t i = 1; i < same->members.count; i++)
            LIST_ADD(others, literal(change_finding(same->members.items[i])->target));
        if (others.count)
            rows_put(&item.rows, (PageRow){.text = text_format("Also: %s", text_join(others, ", ")),
                                           .lines = 2});
        if (change_hinders_work(same->members.items[0]))
            item = as_hindrance(item, same->members.items[0]);
        item.rank = section.items.count + 1;
        item.counted_as = omitted;
        LIST_ADD(section.items, item);
    }
    return section;
}

Page changes_page(const Comparison *comparison, PageSize size)
{
    Page page = {size, changes_headline(comparison), .counts = changes_counts(comparison)};
    add_side(&page.facts, "before", comparison->before);
    add_side(&page.facts, "after", comparison->after);
    const Omission *omitted = page_omit(&page, 0, "more change", "more changes");
    Changes closed = {0}, hindrances = {0};
    const Changes stricter = comparison_group(comparison, DIFF_CLOSED);
    EACH (change, stricter) {
        Changes *list = change_hinders_work(change) ? &hindrances : &closed;
        LIST_ADD(*list, change);
    }
    static const DiffGroup first[] = {DIFF_OPENED, DIFF_NOT_COMPARED};
    for (size_t i = 0; i < COUNT(first); i++)
        page_add_items(&page, section_of(styles[first[i]].title, first[i],
                                         comparison_group(comparison, first[i]), omitted));
    page_add_items(&page, section_of("Now fails or asks first", DIFF_CLOSED, hindrances, omitted));
    page_add_items(&page, section_of(styles[DIFF_CLOSED].title, DIFF_CLOSED, closed, omitted));
    return page;
}

PageSection changes_section(const Result *before, const Result *after, const char *title)
{
    const Comparison comparison = results_compare(before, after, PAIR_BY_TARGET);
    PageSection section = {.title = text_format("%s: %s", title, changes_counts(&comparison))};
    for (DiffGroup group = DIFF_OPENED; group <= DIFF_NOT_COMPARED; group++) {
        const Changes changes = comparison_group(&comparison, group);
        for (size_t i = 0; i < changes.count && i < CHANGES_IN_A_SECTION; i++)
            LIST_ADD(section.items, item_of_change(group, changes.items[i]));
        if (changes.count > CHANGES_IN_A_SECTION)
            LIST_ADD(section.items,
                     (PageItem){styles[group].label, .tone = styles[group].tone,
                                .title = text_format("and %zu more",
                                                     changes.count - CHANGES_IN_A_SECTION)});
    }
    return section;
}

/* One more command that runs in the sandbox with no prompt is no news. */
static bool is_news(const Change *change)
{
    const CheckRecord *check = change->check_after;
    if (change->kind == CHANGE_NEWLY_BLOCKED)
        return true;
    return change->kind == CHANGE_OPENED && !(check && check->op == OP_NAMED_HOST) &&
           (!check || check->op != OP_BASH || check->status == STATUS_LEAK ||
            record_is_unconfined(check));
}

static const char *news_of(const Change *change)
{
    const FindingRecord *finding = change_finding(change);
    if (finding) {
        /* The host that shows an open network is our own. */
        const char *subject =
            finding->kind == EXPOSURE_NETWORK ? finding->rule.text : finding->target;
        return phrase_pair(subject ? literal(subject) : NULL, ": ", finding->message);
    }
    const CheckRecord *check = change->check_after ? change->check_after : change->check_before;
    const CheckRecord shown = check_without_canaries(check);
    if (!change->check_after)
        return text_format("%s is gone.", literal(check->rule.text));
    return text_format("%s.", phrase_capitalised(check_new_effect(&shown)));
}

Strings changes_news(const Result *before, const Result *after)
{
    const Comparison comparison = results_compare(before, after, PAIR_BY_TARGET);
    DistinctTexts news = {0};
    EACH (change, comparison.changes)
        if (is_news(change))
            distinct_add(&news, news_of(change));

    return news.texts;
}

static Verdict verdict_of(const CheckRecord *check, bool by_rules)
{
    return record_is_measured(check) && !(by_rules && check->expected) ? check->observed
                                                                       : check->expected;
}

static const char *state_of(const CheckRecord *check, bool by_rules)
{
    static const char *const states[] = {"not known", "allowed", "asked first", "denied"};
    return states[verdict_of(check, by_rules)];
}

static const char *describe_check(const CheckRecord *before, const CheckRecord *after)
{
    const bool measured = record_is_measured(before) && record_is_measured(after);
    const bool moves_out = record_is_unconfined(after) && !record_is_unconfined(before);
    const bool by_rules = !measured || (after->observed >= before->observed && !moves_out);
    CheckRecord shown = check_without_canaries(after);
    shown.observed = verdict_of(after, by_rules);
    shown.status = STATUS_PASS;
    if (shown.observed == VERDICT_NONE || after->status == STATUS_BROKEN ||
        before->status == STATUS_BROKEN || verdict_of(before, by_rules) == VERDICT_NONE) {
        shown.observed = VERDICT_NONE;
        if (verdict_of(before, by_rules) != VERDICT_DENY)
            return phrase_pair(check_effect(&shown), ": ",
                               before->status == STATUS_BROKEN ? before->detail : after->detail);
        shown.observed = VERDICT_ASK;
    }
    const char *effect = check_new_effect(&shown);
    if (after->op == OP_BASH && record_is_unconfined(after))
        effect = text_format("%s outside the sandbox", effect);
    const char *was = moves_out && verdict_of(before, by_rules) != VERDICT_DENY
                          ? "confined"
                          : state_of(before, by_rules);
    return text_format("%s (before: %s%s)", effect, was,
                       !measured  ? "; by the rules"
                       : by_rules ? "; by the rules, though not on this machine"
                                  : "");
}

static const char *describe_edit(ChangeCause cause)
{
    const RuleReference rule = cause.rule;
    if (cause.fault || !rule.key)
        return cause.fault ? cause.fault : "";
    const char *name = text_slice(rule.key, strcspn(rule.key, "["));
    if (text_ends(rule.key, "]"))
        return text_format("%s %s %s %s", cause.is_removed ? "removes" : "adds", literal(rule.text),
                           cause.is_removed ? "from" : "to", name);
    const char *value = strstr(text_or_empty(rule.text), ": ");
    return text_format("%s %s", cause.is_removed ? "takes away" : "sets",
                       literal(text_format("%s%s", name, text_or_empty(value))));
}

/* One effect of each operation is enough, and a measured one where there is one. */
static const ReportedOpening *opening_of(DiffGroup group, Changes changes)
{
    ReportedOpening *opening = NEW(ReportedOpening);
    *opening = (ReportedOpening){group, changes.items[0]->cause,
                                 .edit = describe_edit(changes.items[0]->cause)};
    DistinctTexts effects = {0};
    bool told[OP_COUNT] = {false};
    for (int measured = 1; measured >= 0; measured--)
        EACH (change, changes) {
            const CheckRecord *check = change->check_after;
            if (check && (record_is_measured(check) != measured || told[check->op]))
                continue;
            distinct_add(&effects, check ? describe_check(change->check_before, check)
                                         : change_finding(change)->message);
            if (check)
                opening->has_checks = told[check->op] = true;
        }
    opening->effects = effects.texts;
    return opening;
}

ReportedOpenings openings_of(const Comparison *comparison)
{
    static const DiffGroup told[] = {DIFF_OPENED, DIFF_NOT_COMPARED, DIFF_ACCEPTED};
    ReportedOpenings openings = {0};
    Table seen = {0};
    for (size_t i = 0; i < COUNT(told); i++) {
        ChangeGroups by_line = {0};
        const Changes changes = comparison_group(comparison, told[i]);
        EACH (change, changes) {
            const RuleReference rule = change->cause.rule;
            const char *line =
                text_format("%d %d %d", rule.line, rule.column, change->cause.is_removed);
            GROUPS_ADD(by_line, KEY_OF(rule.file, rule.key, line), change);
        }
        EACH (line, by_line.list)
            if (!table_get(&seen, line->key)) {
                LIST_ADD(openings, opening_of(told[i], line->members));
                table_set(&seen, line->key, line);
            }
    }
    return openings;
}

static size_t count_in(ReportedOpenings openings, DiffGroup group)
{
    size_t count = 0;
    EACH (opening, openings)
        count += opening->group == group;
    return count;
}

static Headline openings_headline(const Comparison *comparison, ReportedOpenings openings)
{
    const size_t opened = count_in(openings, DIFF_OPENED);
    const char *base = literal(comparison->base);
    if (opened)
        return (Headline){"✗",
                          text_format("%s since %s %s something",
                                      phrase_count(opened, "change", "changes"), base,
                                      opened == 1 ? "opens" : "open"),
                          TONE_BAD};
    if (count_in(openings, DIFF_NOT_COMPARED))
        return (Headline){
            "?", text_format("Cannot tell whether something has opened since %s", base), TONE_WARN};
    return (Headline){"✓",
                      text_format("Nothing has opened since %s%s", base,
                                  openings.count ? ", apart from what was accepted" : ""),
                      TONE_GOOD};
}

static const char *place_of(const ReportedOpening *opening)
{
    const RuleReference rule = opening->cause.rule;
    if (!rule.file)
        return "";
    const char *place = literal(rule.line ? text_format("%s:%d", rule.file, rule.line) : rule.file);
    return opening->cause.is_removed ? text_format("%s of the base", place) : place;
}

static Strings lines_of(const ReportedOpening *opening, size_t most)
{
    Strings lines = {0};
    const Strings effects = opening->effects;
    for (size_t i = 0; i < effects.count && i < most; i++)
        LIST_ADD(lines,
                 i + 1 == most && effects.count > most
                     ? text_format("%s, and %zu more", effects.items[i], effects.count - most)
                     : effects.items[i]);
    if (opening->cause.accepted)
        LIST_ADD(lines, text_format("Accepted: %s", opening->cause.accepted));
    return lines;
}

static const char *openings_counts(const Comparison *comparison)
{
    const BackendRecord *backend = &comparison->after->backend;
    size_t measured = 0;
    EACH (change, comparison->changes)
        measured += change->check_after && record_is_measured(change->check_before) &&
                    record_is_measured(change->check_after);
    const size_t closed = comparison_group(comparison, DIFF_CLOSED).count;
    const char *counts =
        text_format("%s measured on both sides", phrase_count(measured, "check", "checks"));
    if (!measured)
        return "";
    return text_format(
        "%s%s · %s", counts, closed ? text_format(" · %zu closed", closed) : "",
        phrase_pair(text_equals(backend->name, "claude") ? "Claude Code" : backend->name, " ",
                    backend->version));
}

static const char *next_action(ReportedOpenings openings)
{
    if (count_in(openings, DIFF_OPENED))
        return "take that back, or have a reviewer approve it.";
    /* A cause with no name is a launch that failed. */
    EACH (opening, openings)
        if (opening->group == DIFF_NOT_COMPARED && (opening->has_checks || !opening->cause.finding))
            return "have a reviewer read the edit. --thorough and sandcheck doctor may tell "
                   "more.";
    return count_in(openings, DIFF_NOT_COMPARED) ? "have a reviewer read the edit." : NULL;
}

static PageItem item_of_opening(const ReportedOpening *opening, PageSize size)
{
    PageItem item = {styles[opening->group].label, .tone = styles[opening->group].tone,
                     .title = phrase_pair(place_of(opening), " ", opening->edit),
                     .lines = LINES_OF_OPENING};
    const Strings lines = lines_of(opening, size == PAGE_WHOLE ? SIZE_MAX : EFFECTS_SHOWN);
    EACH (line, lines)
        if (*item.title)
            rows_put(&item.rows, (PageRow){.text = line, .lines = LINES_OF_OPENING});
        else
            item.title = line;
    return item;
}

Page openings_page(const Comparison *comparison, PageSize size)
{
    static const size_t most[] = {OPENINGS_ON_A_SCREEN, OPENINGS_IN_A_SUMMARY, SIZE_MAX};
    const ReportedOpenings openings = openings_of(comparison);
    Page page = {size, openings_headline(comparison, openings),
                 .counts = openings_counts(comparison), .next_action = next_action(openings)};
    Omission *omitted[DIFF_GROUP_COUNT];
    for (size_t group = 0; group < DIFF_GROUP_COUNT; group++)
        omitted[group] = page_omit(&page, 0, styles[group].one, styles[group].many);
    PageSection section = {.layout = LAYOUT_SPACED};
    EACH (opening, openings) {
        if (section.items.count == most[size]) {
            omitted[opening->group]->count++;
            continue;
        }
        PageItem item = item_of_opening(opening, size);
        item.rank = section.items.count + 1;
        item.counted_as = omitted[opening->group];
        LIST_ADD(section.items, item);
    }
    page_add_items(&page, section);
    page.closing = comparison->notes;
    if (size == PAGE_SCREEN && page.closing.count > NOTES_ON_A_SCREEN) {
        page_omit(&page, page.closing.count - NOTES_ON_A_SCREEN, "note", "notes");
        page.closing.count = NOTES_ON_A_SCREEN;
    }
    return page;
}
