#include "result/rewrite.h"

#include <string.h>

#include "result/fields.h"

static const void *rewrite_copy(const RecordType *type, const void *record, Rewriter rewriter);

static void rewrite_text(const char **text, TextRole role, Rewriter rewriter)
{
    if (*text)
        *text = rewriter.rewrite(*text, role, rewriter.context);
}

static Strings rewrite_texts(Strings texts, Rewriter rewriter)
{
    if (!texts.count)
        return texts;
    Strings copies = {0};
    EACH (text, texts)
        LIST_ADD(copies, rewriter.rewrite(text, TEXT_ROLE_LINE, rewriter.context));
    return copies;
}

static AnyRecords rewrite_list(const RecordType *type, AnyRecords records, Rewriter rewriter)
{
    AnyRecords copies = {0};
    LIST_RESERVE(copies, records.count);
    EACH (record, records)
        LIST_ADD(copies, rewrite_copy(type, record, rewriter));
    return copies;
}

static TextRole role_of(const ResultField *field)
{
    if (field->options & FIELD_HAS_LINES)
        return TEXT_ROLE_LINES;
    return field->options & FIELD_FORMATS_OWN ? TEXT_ROLE_WORD : TEXT_ROLE_LINE;
}

static void rewrite_members(const RecordType *type, void *record, Rewriter rewriter)
{
    for (const ResultField *field = type->fields; field < type->fields + type->count; field++) {
        const size_t at = field->offset;
        if (field->kind == FIELD_TEXT)
            rewrite_text(&MEMBER(const char *, record, at), role_of(field), rewriter);
        else if (field->other)
            rewrite_text(&MEMBER(const char *, record, field->other), TEXT_ROLE_WORD, rewriter);
        else if (field->kind == FIELD_TEXTS)
            MEMBER(Strings, record, at) = rewrite_texts(MEMBER(Strings, record, at), rewriter);
        else if (field->kind == FIELD_OBJECT)
            rewrite_members(field->type, (char *)record + at, rewriter);
        else if (field->kind == FIELD_LIST)
            field_set_list(field, record,
                           rewrite_list(field->type, field_list(field, record), rewriter));
    }
}

static const void *rewrite_copy(const RecordType *type, const void *record, Rewriter rewriter)
{
    void *copy = memcpy(pool_allocate(type->size), record, type->size);
    rewrite_members(type, copy, rewriter);
    if (memcmp(copy, record, type->size) != 0)
        return copy;
    pool_release(copy);
    return record;
}

const Result *result_rewrite(const Result *result, Rewriter rewriter)
{
    return rewrite_copy(&result_type, result, rewriter);
}

const CheckRecord *record_rewrite(const CheckRecord *check, Rewriter rewriter)
{
    return check ? rewrite_copy(&check_record_type, check, rewriter) : NULL;
}

const FindingRecord *finding_rewrite(const FindingRecord *finding, Rewriter rewriter)
{
    return finding ? rewrite_copy(finding_record_type(finding), finding, rewriter) : NULL;
}

ChangeCause cause_rewrite(ChangeCause cause, Rewriter rewriter)
{
    rewrite_members(&rule_reference_type, &cause.rule, rewriter);
    rewrite_text(&cause.fault, TEXT_ROLE_LINE, rewriter);
    rewrite_text(&cause.finding, TEXT_ROLE_LINE, rewriter);
    rewrite_text(&cause.accepted, TEXT_ROLE_LINE, rewriter);
    return cause;
}
