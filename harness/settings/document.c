#include "settings/document.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/utf16.h"
#include "settings/characters.h"

enum { MAX_SHADOWED = 1000, ESCAPE_LENGTH = sizeof "\\u0000" - 1 };

static const char byte_order_mark[] = "\xef\xbb\xbf";

static Document placed(Document document, const char *text, const char *place)
{
    const TextPosition position = text_position(text, place);
    document.line = position.line;
    document.column = position.column;
    return document;
}

static const char *find_too_deep(const char *text)
{
    int depth = 0;
    for (const char *token = json_skip_blanks(text); *token; token = json_next_token(token)) {
        depth += (*token == '{' || *token == '[') - (*token == '}' || *token == ']');
        if (depth > DOCUMENT_MAX_DEPTH)
            return token;
    }
    return NULL;
}

/* The code unit of the \uXXXX at `text`, or -1. */
static long escaped_unit(const char *text)
{
    char digits[5] = "";
    if (!text_starts(text, "\\u"))
        return -1;
    for (size_t i = 0; i < 4; i++) {
        if (!isxdigit((unsigned char)text[2 + i]))
            return -1;
        digits[i] = text[2 + i];
    }
    return strtol(digits, NULL, 16);
}

/* JavaScript takes two escapes that jansson rejects. Half a surrogate pair becomes U+FFFD, as it
 * does on its way to the system. So does \u0000, and the place of the first one is returned. */
static const char *mend_escapes(char *text)
{
    const char *first_nul = NULL;
    for (char *at = text; (at = strchr(at, '\\')) && at[1]; at += 2) {
        long unit = escaped_unit(at);
        if (unit == 0 && !first_nul)
            first_nul = at;
        if (unit >> 10 == 0x36 && escaped_unit(at + ESCAPE_LENGTH) >> 10 == 0x37)
            at += ESCAPE_LENGTH;
        else if (unit == 0 || unit >> 11 == 0x1b)
            at[2] = at[3] = at[4] = 'f', at[5] = 'd';
    }
    return first_nul;
}

static const char *plain_cause(char before, const char *token, const json_error_t *error)
{
    static const struct {
        const char *start, *cause;
    } strangers[] = {
        {"//", "a comment"},        {"/*", "a comment"},         {"#", "a comment"},
        {"'", "single quotes"},     {"\u201c", "curly quotes"},  {"\u201d", "curly quotes"},
        {"\u2018", "curly quotes"}, {"```", "a Markdown fence"}, {"<<<<<<<", "a merge conflict"},
    };
    for (size_t i = 0; i < COUNT(strangers); i++)
        if (text_starts(token, strangers[i].start))
            return strangers[i].cause;
    if (!*token)
        return "the text ends before every bracket is closed";
    if (characters_blank_length(token))
        return "an invisible character that is not a plain space";
    if (json_error_code(error) == json_error_end_of_input_expected)
        return "more text after the end of the object";
    if (text_starts(error->text, "invalid escape"))
        return "a backslash that starts no escape (write \\\\ for one)";
    if (*token == '"' &&
        (text_starts(error->text, "control") || text_starts(error->text, "unexpected newline") ||
         json_error_code(error) == json_error_premature_end_of_input))
        return "a string that is not closed, or holds a raw tab or line break";
    if (text_starts(error->text, "':' expected"))
        return "a missing colon";
    if (strchr("{}[]:,", *token) && !strchr("{[", *token))
        return text_format("an unexpected %c", *token);
    if (!strchr("{[:,", before))
        return "a missing comma";
    return text_starts(error->text, "string or") ? "a key without double quotes"
                                                 : "a value that is not JSON";
}

/* jansson tells where it stopped reading. People look for the start of that token. */
static Document explain(const char *text, const json_error_t *error)
{
    const char *token = json_skip_blanks(text), *before = "";
    const bool ran_out = text_ends(error->text, "near end of file");
    while (*token && (ran_out || json_token_end(token) < text + error->position)) {
        before = token;
        token = json_next_token(token);
    }
    if (json_error_code(error) == json_error_numeric_overflow)
        return placed((Document){.refusal = "a number too large to hold"}, text, token);
    if (*before == ',' && (*token == '}' || *token == ']'))
        return placed((Document){.error = text_format("a comma before %c", *token)}, text, before);
    return placed((Document){.error = plain_cause(*before, token, error)}, text, token);
}

static void find_shadowed(Document *document, const JsonNode *node)
{
    if (node->replaces && document->shadowed.count <= MAX_SHADOWED)
        LIST_ADD(document->shadowed,
                 (Shadowed){json_node_key(node), json_node_parse(node->replaces),
                            node->position.line, node->replaces});
    EACH (child, node->children)
        find_shadowed(document, child);
}

static Document parse_text(char *text)
{
    const char *too_deep = find_too_deep(text), *nul = mend_escapes(text);
    if (too_deep) {
        const char *refusal = text_format("values nested more than %d deep", DOCUMENT_MAX_DEPTH);
        return placed((Document){.refusal = refusal}, text, too_deep);
    }
    json_error_t error;
    Document document = {.root = json_loads(text, JSON_DECODE_ANY, &error)};
    if (!document.root)
        return explain(text, &error);
    if (!json_is_object(document.root))
        return placed((Document){.error = "not an object: it must start with {"}, text,
                      json_skip_blanks(text));
    if (nul)
        return placed((Document){.refusal = "\\u0000, which would cut a name short"}, text, nul);
    document.outline = json_outline(text);
    find_shadowed(&document, document.outline);
    if (document.shadowed.count > MAX_SHADOWED)
        return (Document){.refusal = text_format("more than %d repeated keys", MAX_SHADOWED)};
    return document;
}

Document document_parse(const char *bytes, size_t length)
{
    if (length > DOCUMENT_MAX_BYTES)
        return (Document){.refusal = text_format("more than %d MiB", DOCUMENT_MAX_BYTES >> 20)};
    if (length == 0)
        return (Document){.root = json_object()};
    const Utf16Order order = utf16_order(bytes, length);
    if (order == UTF16_BIG_ENDIAN)
        return (Document){.error = "big-endian UTF-16; save it as UTF-8", .line = 1, .column = 1};
    if (order) {
        /* Claude Code ignores an odd last byte. */
        const Buffer decoded = utf16_decode(order, bytes, length - length % 2);
        if (!decoded.bytes)
            return (Document){.refusal = "UTF-16 that cannot be converted"};
        bytes = decoded.bytes;
        length = decoded.length;
    }
    const char *nul = memchr(bytes, '\0', length);
    if (nul)
        return placed((Document){.error = "a NUL byte, as in UTF-16 without a byte-order mark"},
                      bytes, nul);
    const void *mark = pool_mark();
    const char *text = text_as_utf8(text_slice(bytes, length));
    const bool is_blank = !*characters_trim(text);
    const void *end = pool_mark();
    const char *unmarked = text_after(text, byte_order_mark);
    char *own = text_format("%s", unmarked ? unmarked : text);
    pool_release_between(mark, end);
    return is_blank ? (Document){.root = json_object()} : parse_text(own);
}
