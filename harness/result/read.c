#include "result/read.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "base/files.h"
#include "base/json.h"
#include "base/redact.h"
#include "base/utf16.h"
#include "result/fields.h"
#include "result/verdict.h"

enum { LIMIT_MEBIBYTES = 256 };

static unsigned find_word(const ResultField *field, const char *word)
{
    if (!word)
        return field->options & FIELD_FIRST_WORD ? 0 : field->words.count;
    unsigned value = field->words.first;
    while (value < field->words.count && !text_equals(field_word(field, value), word))
        value++;
    return value;
}

static void read_record(const RecordType *type, const json_t *object, void *record)
{
    for (size_t i = 0; i < type->count; i++)
        field_read(&type->fields[i], json_object_get(object, type->fields[i].name), record);
    if (type->stored)
        MEMBER(const json_t *, record, type->stored) = object;
}

static AnyRecords read_list(const RecordType *type, const json_t *array)
{
    AnyRecords list = {0};
    LIST_RESERVE(list, json_array_size(array));
    for (size_t i = 0; i < json_array_size(array); i++) {
        void *record = pool_allocate(type->size);
        read_record(type, json_array_get(array, i), record);
        LIST_ADD(list, record);
    }
    return list;
}

static void read_word(const ResultField *field, const char *word, void *record)
{
    unsigned value = find_word(field, word);
    MEMBER(unsigned, record, field->offset) = value;
    if (field->other)
        MEMBER(const char *, record, field->other) = value == field->words.count ? word : NULL;
}

void field_read(const ResultField *field, const json_t *value, void *record)
{
    const size_t at = field->offset;
    const json_int_t count = json_integer_value(value);
    switch (field->kind) {
    case FIELD_TEXT: MEMBER(const char *, record, at) = json_string_value(value); break;
    case FIELD_TEXTS: MEMBER(Strings, record, at) = json_strings(value); break;
    case FIELD_WORD: read_word(field, json_string_value(value), record); break;
    case FIELD_FLAG: MEMBER(bool, record, at) = json_is_true(value); break;
    case FIELD_OPTIONAL_FLAG:
        MEMBER(unsigned, record, at) = json_is_true(value) ? 1 : json_is_false(value) ? 2 : 0;
        break;
    case FIELD_COUNT:
        MEMBER(int, record, at) = count < 0 || count > INT_MAX ? 0 : (int)count;
        break;
    case FIELD_SECONDS: MEMBER(double, record, at) = json_number_value(value); break;
    case FIELD_JSON: MEMBER(const json_t *, record, at) = value; break;
    case FIELD_OBJECT: read_record(field->type, value, (char *)record + at); break;
    case FIELD_LIST: field_set_list(field, record, read_list(field->type, value)); break;
    }
    if (field->present && (field->kind == FIELD_SECONDS ? json_is_number(value) : value != NULL))
        MEMBER(bool, record, field->present) = true;
}

/* Earlier releases saved no `folder`, so there the name of a canary has to tell. */
static void infer_folders(const Result *result)
{
    EACH (check, result->checks)
        if (check->folder)
            return;
    EACH (check, result->checks) {
        const char *target = check->target ? check->target : "";
        const char *last = strrchr(target, '/'), *first = strstr(target, "/" CANARY_PREFIX);
        const char *end = check->origin == ORIGIN_OVERRIDE ? first : last;
        if (last && text_starts(last + 1, CANARY_PREFIX))
            ((CheckRecord *)check)->inferred_folder =
                text_slice(target, (size_t)(end + 1 - target));
    }
}

Result *result_from_json(const json_t *json)
{
    Result *result = NEW(Result);
    read_record(&result_type, json, result);
    infer_folders(result);
    return result;
}

void result_share_checks(Result *result, Table *known)
{
    json_t *stored = json_object_get(result->stored, "checks");
    for (size_t i = 0; i < result->checks.count; i++) {
        const CheckRecord *own = result->checks.items[i];
        char *text = json_dumps(own->stored, JSON_COMPACT | JSON_ENCODE_ANY);
        const CheckRecord *same = table_get(known, text);
        if (!same) {
            table_set(known, text, own);
            continue;
        }
        result->checks.items[i] = same;
        json_array_set(stored, i, (json_t *)same->stored);
        pool_release((void *)own);
        pool_release(text);
    }
}

/* Each of these gives the rest of a clause that starts with a field's name, or NULL. */
static const char *record_fault(const RecordType *type, const json_t *object);

static const char *text_fault(const ResultField *field, const char *text)
{
    if (!text)
        return " is not a string";
    bool is_refused = field->options & FIELD_CLOSED && find_word(field, text) == field->words.count;
    return is_refused ? text_format(" cannot be \"%.40s\"", redact_text(text)) : NULL;
}

static const char *list_fault(const RecordType *type, const json_t *list)
{
    if (!json_is_array(list))
        return " is not an array";
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *fault = record_fault(type, json_array_get(list, i));
        if (fault)
            return text_format("[%zu]%s", i, fault);
    }
    return NULL;
}

static const char *value_fault(const ResultField *field, const json_t *value)
{
    if (!value || json_is_null(value))
        return field->options & FIELD_REQUIRED ? " is missing" : NULL;
    if (!(field->options & FIELD_STRICT))
        return NULL;
    switch (field->kind) {
    case FIELD_TEXT:
    case FIELD_WORD: return text_fault(field, json_string_value(value));
    case FIELD_FLAG:
    case FIELD_OPTIONAL_FLAG: return json_is_boolean(value) ? NULL : " is not true or false";
    case FIELD_COUNT: return json_is_integer(value) ? NULL : " is not a whole number";
    case FIELD_OBJECT: return record_fault(field->type, value);
    case FIELD_LIST: return list_fault(field->type, value);
    case FIELD_TEXTS:
    case FIELD_JSON:
    case FIELD_SECONDS: break;
    }
    return NULL;
}

static const char *record_fault(const RecordType *type, const json_t *object)
{
    if (!json_is_object(object))
        return " is not an object";
    for (size_t i = 0; i < type->count; i++) {
        const ResultField *field = &type->fields[i];
        const char *fault = value_fault(field, json_object_get(object, field->name));
        if (fault)
            return text_format(".%s%s", field->name, fault);
    }
    return NULL;
}

static const char *format_fault(const json_t *json)
{
    const json_t *format = json_object_get(json, "format");
    if (json_integer_value(format) > RESULT_FORMAT)
        return text_format("it has format %s, and this sandcheck reads format %d; use a newer one",
                           json_show(format), RESULT_FORMAT);
    return json_integer_value(format) < 1 ? "it has no \"format\" number" : NULL;
}

/* These two add to `into`, and give the first fault or NULL. */
static const char *add_single(Results *into, const json_t *json)
{
    const char *fault = format_fault(json);
    if (fault)
        return fault;
    if (json_object_get(json, "results"))
        return "\"results\" is out of place";
    if ((fault = record_fault(&result_type, json)))
        return fault + 1;
    Result *result = result_from_json(json);
    result_share_checks(result, &into->known_checks);
    LIST_ADD(*into, result);
    fault = result_contradiction(result);
    return fault ? text_format("it says \"conforms\", but %s", fault) : NULL;
}

static const char *add_merged(Results *into, const json_t *json)
{
    const json_t *parts = json_object_get(json, "results");
    if (!json_array_size(parts))
        return "\"results\" holds none";
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const char *fault = add_single(into, json_array_get(parts, i));
        if (fault)
            return text_format("in results[%zu], %s", i, fault);
    }
    bool agrees =
        text_equals(json_text(json, "verdict"), result_verdict_names[results_verdict(*into)]);
    return agrees ? NULL : "its verdict is not the worst of its results";
}

bool results_from_json(Results *into, const json_t *json, const char **error)
{
    bool is_merged =
        json_object_get(json, "results") && !json_object_get(json, "checks") && !format_fault(json);
    Results read = {.known_checks = into->known_checks};
    *error = (is_merged ? add_merged : add_single)(&read, json);
    into->known_checks = read.known_checks;
    if (*error)
        return false;
    /* What one file says about its results as a whole is not true of those of several. */
    into->stored = is_merged && !into->count ? json : NULL;
    EACH (result, read)
        LIST_ADD(*into, result);
    return true;
}

/* Gives NULL, or why the file has no text. */
static const char *read_text(const char *path, Buffer *content)
{
    if (!file_read(path, (size_t)LIMIT_MEBIBYTES << 20, content))
        return errno == EFBIG ? text_format("%s is larger than %d MiB", path, LIMIT_MEBIBYTES)
                              : text_format("cannot read %s: %s", path, strerror(errno));
    if (!content->length)
        return text_format("%s is empty", path);
    const Utf16Order order = utf16_order(content->bytes, content->length);
    if (order && !(*content = utf16_decode(order, content->bytes, content->length)).bytes)
        return text_format("%s starts as UTF-16, but cannot be read as that", path);
    return NULL;
}

bool results_load(Results *into, const char *path, const char **error)
{
    Buffer content;
    if ((*error = read_text(path, &content)))
        return false;
    size_t mark = text_starts(content.bytes, "\xef\xbb\xbf") ? 3 : 0;
    json_error_t fault;
    const json_t *json =
        json_loadb(content.bytes + mark, content.length - mark, JSON_REJECT_DUPLICATES, &fault);
    pool_release(content.bytes);
    /* An old result may hold a secret, and must still pair with a new one. */
    json = redact_json(json);
    if (!json)
        *error = text_format("%s:%d:%d: not a result saved with --format json: %s", path,
                             fault.line, fault.column, fault.text);
    else if (!results_from_json(into, json, error))
        *error = text_format("%s is not a result that can be used: %s", path, *error);
    return !*error;
}
