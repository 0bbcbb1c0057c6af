/* Several results on one page: side by side, or as the projects that they come from. */
#include <stdint.h>
#include <stdlib.h>

#include "reports/findings.h"
#include "reports/pages.h"
#include "reports/terminal.h"

enum { FEW_PROJECTS = 6, LINES_OF_TITLE = 3 };

static MatrixRow *row_for(Matrix *matrix, Table *rows, const char *key, const CheckRecord *check)
{
    MatrixRow *row = table_get(rows, key);
    if (row)
        return row;
    row = NEW(MatrixRow);
    row->is_scenario = check->scenario != NULL;
    row->title = row->is_scenario ? literal(check->scenario) : check_title(check);
    row->cells = pool_allocate(matrix->columns.count * sizeof(MatrixCell));
    for (size_t i = 0; i < matrix->columns.count; i++)
        row->cells[i] = (MatrixCell){"-", NULL, TONE_QUIET};
    table_set(rows, key, row);
    LIST_ADD(matrix->rows, row);
    return row;
}

static MatrixCell cell_of(const Result *result, CheckRecords checks)
{
    EffectiveStatus worst = checks_worst_status(result, checks);
    StatusStyle style = status_styles[worst];
    MatrixCell cell = {style.name, style.name, style.tone};
    const CheckRecord *first = checks.items[0];
    if (!first->scenario && record_is_measured(first))
        cell.text =
            phrase_pair(record_outcome(first), ", ", worst == EFFECTIVE_PASS ? "" : cell.text);
    return cell;
}

static CheckGroups checks_by_row(const Result *result)
{
    CheckGroups rows = {0};
    const Strings keys = result_check_keys(result);
    for (size_t i = 0; i < keys.count; i++) {
        const CheckRecord *check = result->checks.items[i];
        GROUPS_ADD(rows, check->scenario ? literal(check->scenario) : keys.items[i], check);
    }
    return rows;
}

Matrix matrix_of(Results results)
{
    Matrix matrix = {.columns = result_names(results)};
    Table rows = {0};
    for (size_t column = 0; column < results.count; column++) {
        CheckGroups groups = checks_by_row(results.items[column]);
        EACH (group, groups.list)
            row_for(&matrix, &rows, group->key, group->members.items[0])->cells[column] =
                cell_of(results.items[column], group->members);
    }
    EACH (row, matrix.rows) {
        const char *first = NULL;
        for (size_t column = 0; column < results.count; column++) {
            /* A run that measured nothing differs in every row, which says nothing. */
            if (!results.items[column]->checks.count)
                continue;
            first = first ? first : row->cells[column].text;
            row->differs |= !text_equals(row->cells[column].text, first);
        }
        matrix.differing += row->differs;
    }
    return matrix;
}

const char *matrix_summary(const Matrix *matrix)
{
    return text_format("%zu of %s %s", matrix->differing,
                       phrase_count(matrix->rows.count, "row", "rows"),
                       matrix->differing == 1 ? "differs" : "differ");
}

static const char *cells_of(const Matrix *matrix, const MatrixRow *row)
{
    Strings cells = {0};
    for (size_t i = 0; i < matrix->columns.count; i++)
        LIST_ADD(cells, row->cells[i].text);
    return text_join(cells, " | ");
}

static void add_brief_results(Page *page, Results results, const Matrix *matrix)
{
    PageSection verdicts = {.layout = LAYOUT_INDENTED};
    const Omission *omitted = page_omit(page, 0, "more result", "more results");
    for (size_t i = 0; i < results.count; i++) {
        const GroupedFindings findings = findings_group(results.items[i]);
        const Headline headline = headline_of(results.items[i], &findings);
        LIST_ADD(verdicts.items,
                 (PageItem){headline.sign, .tone = headline.tone,
                            .title = phrase_pair(matrix->columns.items[i], ": ", headline.sentence),
                            .rank = i + 1, .counted_as = omitted});
    }
    LIST_ADD(page->sections, verdicts);
    PageSection rows = {text_format("Side by side, in that order: %s", matrix_summary(matrix)),
                        .layout = LAYOUT_INDENTED};
    omitted = page_omit(page, 0, "more row", "more rows");
    EACH (row, matrix->rows) {
        if (!row->differs)
            continue;
        const PageItem item = {.title = phrase_pair(row->title, ": ", cells_of(matrix, row)),
                               .rank = rows.items.count + 1,
                               .counted_as = omitted};
        LIST_ADD(rows.items, item);
    }
    LIST_ADD(page->sections, rows);
    page_omit(page, 1, "the findings of each result", NULL);
}

static void add_whole_results(Page *page, Results results, const Matrix *matrix)
{
    const char **names = matrix->columns.items;
    LIST_ADD(page->sections, (PageSection){text_format("Side by side: %s", matrix_summary(matrix)),
                                           .matrix = matrix});
    for (size_t i = 1; i < results.count; i++)
        LIST_ADD(page->sections,
                 changes_section(results.items[i - 1], results.items[i],
                                 text_format("From %s to %s", names[i - 1], names[i])));
    for (size_t i = 0; i < results.count; i++) {
        Page *part = NEW(Page);
        *part = result_page(results.items[i], LIMIT_NONE);
        part->headline.sentence = phrase_pair(names[i], ": ", part->headline.sentence);
        part->recipe = NULL;
        LIST_ADD(page->sections, (PageSection){.page = part});
    }
}

Page side_by_side_page(Results results, PageSize size)
{
    Page page = {size, .headline = results_headline(results, "results")};
    Matrix *matrix = NEW(Matrix);
    *matrix = matrix_of(results);
    (size == PAGE_SCREEN ? add_brief_results : add_whole_results)(&page, results, matrix);
    return page;
}

typedef enum { RANK_FAILURE, RANK_WARNING, RANK_EXPOSURE } FindingRank;
enum { RANK_COUNT = RANK_EXPOSURE + 1 };

/* One finding, wherever it occurs. */
typedef struct {
    FindingRank rank;
    const char *label, *title, *fix;
    bool is_failing_problem;
    size_t position;
    DistinctTexts projects, targets;
} SharedFinding;

typedef struct {
    LIST_OF(SharedFinding *) list;
    Table by_key;
} SharedFindings;

typedef struct {
    size_t findings, projects, targets;
} DetailLimits;

static void add(SharedFindings *all, SharedFinding finding, const char *project, const char *target)
{
    const char *key = KEY_OF(finding.label, finding.title);
    SharedFinding *kept = table_get(&all->by_key, key);
    if (!kept) {
        *(kept = NEW(SharedFinding)) = finding;
        kept->position = all->list.count;
        table_set(&all->by_key, key, kept);
        LIST_ADD(all->list, kept);
    } else {
        pool_release((void *)key);
    }
    /* A fix that names one project's rule is no fix for the others. */
    if (!text_equals(kept->fix, finding.fix))
        kept->fix = NULL;
    distinct_add(&kept->projects, project);
    distinct_add(&kept->targets, literal(target));
}

static void add_record(SharedFindings *all, const FindingRecord *record, const char *project)
{
    const bool stops = record->fails || record->kind == PROBLEM_UNMEASURED;
    const bool is_exposure = finding_is_exposure(record);
    SharedFinding finding = {stops         ? RANK_FAILURE
                             : is_exposure ? RANK_EXPOSURE
                                           : RANK_WARNING,
                             record->fails ? "problem"
                             : stops       ? "not run"
                             : is_exposure ? "exposure"
                                           : "warning",
                             text_or_empty(record->message), record->fix,
                             .is_failing_problem = record->fails};
    if (!record->accepted)
        add(all, finding, project, record->target ? record->target : record->rule.text);
}

static void add_result(SharedFindings *all, const Result *result, const char *project)
{
    Table messages = {0};
    const FindingRecords records = result_findings(result);
    EACH (record, records) {
        add_record(all, record, project);
        table_set(&messages, text_or_empty(record->message), record);
    }
    EACH (check, result->checks) {
        const EffectiveStatus status = record_effective_status(result, check);
        if (status <= EFFECTIVE_BROKEN && !(check->cause && table_get(&messages, check->cause)))
            add(all,
                (SharedFinding){RANK_FAILURE, status_styles[status].name,
                                check->cause ? check->cause : check_effect(check),
                                .fix = check->fix},
                project, check->rule.text ? check->rule.text : check->target);
    }
    if (result->reason)
        add(all, (SharedFinding){RANK_FAILURE, "verdict", .title = result->reason}, project, NULL);
}

static int by_reach(const void *left, const void *right)
{
    const SharedFinding *one = *(SharedFinding *const *)left,
                        *other = *(SharedFinding *const *)right;
    if (one->projects.texts.count != other->projects.texts.count)
        return one->projects.texts.count > other->projects.texts.count ? -1 : 1;
    /* A problem that fails a run, such as a sandbox that is off, is worse than one leak. */
    if (one->is_failing_problem != other->is_failing_problem)
        return one->is_failing_problem ? -1 : 1;
    return one->position < other->position ? -1 : 1;
}

static PageItem item_of(const SharedFinding *finding, size_t total, DetailLimits limits,
                        bool is_brief)
{
    const Strings projects = finding->projects.texts;
    const char *where = projects.count == total ? text_format("all %zu projects", total)
                                                : phrase_list(projects, limits.projects);
    const char *what = phrase_list(finding->targets.texts, limits.targets);
    PageItem item = {.label = finding->label,
                     .tone = finding->rank == RANK_FAILURE ? TONE_BAD : TONE_WARN,
                     .title = finding->title,
                     .lines = LINES_OF_TITLE};
    rows_add(&item.rows, "in", is_brief ? phrase_pair(where, ": ", what) : where);
    rows_add(&item.rows, "about", is_brief ? NULL : what);
    rows_put(&item.rows, (PageRow){"fix", is_brief ? NULL : finding->fix, .kind = ROW_ADVICE});
    return item;
}

static PageSection list_each_project(Results results, Strings names)
{
    static const ResultVerdict worst_first[] = {RESULT_FAILS, RESULT_INCONCLUSIVE, RESULT_CONFORMS};
    static const char *const labels[] = {"unknown", "conforms", "fails"};
    PageSection section = {.title = "Projects"};
    for (size_t rank = 0; rank < COUNT(worst_first); rank++)
        for (size_t i = 0; i < results.count; i++)
            if (results.items[i]->verdict == worst_first[rank]) {
                Result counted = *results.items[i];
                counted.has_seconds = false;
                counted.rules = (RuleCounts){0};
                LIST_ADD(section.items,
                         (PageItem){labels[counted.verdict], .tone = result_headline(&counted).tone,
                                    .title = literal(names.items[i]),
                                    .aside = result_counts(&counted)});
            }
    return section;
}

/* One item for each verdict. */
static PageSection fold_projects(PageSection each, size_t limit)
{
    PageSection folded = {.title = each.title};
    for (size_t first = 0, end = 0; first < each.items.count; first = end) {
        PageItem item = each.items.items[first];
        Strings names = {0};
        for (; end < each.items.count && each.items.items[end].label == item.label; end++)
            LIST_ADD(names, each.items.items[end].title);
        item.title = phrase_list(names, limit);
        item.aside = NULL;
        LIST_ADD(folded.items, item);
    }
    return folded;
}

/* The first of each rank comes before the others, so that a screen of failures keeps the rest. */
static void add_shared(Page *page, const SharedFindings *all, size_t projects)
{
    static const DetailLimits all_limits[] = {[PAGE_SCREEN] = {SCREEN_LINES / 2, 3, 3},
                                              [PAGE_SUMMARY] = {100, 20, 10},
                                              [PAGE_WHOLE] = {SIZE_MAX, SIZE_MAX, LIMIT_PAGE}};
    static const char *const titles[RANK_COUNT] = {"Failures", "Warnings", "Exposures"};
    const DetailLimits limits = all_limits[page->size];
    Omission *omitted = page_omit(page, 0, "more finding", "more findings");
    size_t place = RANK_COUNT;
    for (FindingRank rank = 0; rank <= RANK_EXPOSURE; rank++) {
        PageSection section = {.title = titles[rank]};
        EACH (finding, all->list) {
            if (finding->rank != rank)
                continue;
            if (section.items.count == limits.findings) {
                omitted->count++;
                continue;
            }
            PageItem item = item_of(finding, projects, limits, page->size == PAGE_SCREEN);
            item.rank = section.items.count ? ++place : (size_t)rank + 1;
            item.counted_as = omitted;
            LIST_ADD(section.items, item);
        }
        page_add_items(page, section);
    }
}

Page projects_page(Results results, PageSize size)
{
    Page page = {size, .headline = results_headline(results, "projects")};
    const Strings names = result_names(results);
    SharedFindings all = {0};
    for (size_t i = 0; i < results.count; i++)
        add_result(&all, results.items[i], literal(names.items[i]));
    if (all.list.count)
        qsort(all.list.items, all.list.count, sizeof *all.list.items, by_reach);
    add_shared(&page, &all, results.count);
    const PageSection each = list_each_project(results, names);
    const bool folds = size == PAGE_SCREEN && results.count > FEW_PROJECTS;
    page_add_items(&page, folds ? fold_projects(each, FEW_PROJECTS) : each);
    if (folds || *page_left_out(&page, SIZE_MAX))
        page.next_action = "--format html lists every finding and project.";
    return page;
}
