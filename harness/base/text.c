#include "base/text.h"

#include <ctype.h>
#include <event2/util.h>
#include <stdarg.h>
#include <string.h>
#include <sys/random.h>

void buffer_add_bytes(Buffer *buffer, const void *bytes, size_t length)
{
    if (!buffer->bytes || buffer->length + length >= buffer->capacity) {
        buffer->capacity = (buffer->length + length) * 2 + 1;
        char *larger = pool_allocate(buffer->capacity);
        if (buffer->bytes)
            memcpy(larger, buffer->bytes, buffer->length);
        pool_release(buffer->bytes);
        buffer->bytes = larger;
    }
    memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
    buffer->bytes[buffer->length] = '\0';
}

void buffer_add(Buffer *buffer, const char *text)
{
    buffer_add_bytes(buffer, text, strlen(text));
}

__attribute__((format(printf, 1, 0))) static char *format_list(const char *format,
                                                               va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char usual[512];
    size_t size = (size_t)vsnprintf(usual, sizeof usual, format, arguments) + 1;
    char *text = pool_allocate(size);
    if (size <= sizeof usual)
        memcpy(text, usual, size);
    else
        vsnprintf(text, size, format, again);
    va_end(again);
    return text;
}

void buffer_format(Buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    buffer_add(buffer, text);
    pool_release(text);
}

const char *buffer_text(const Buffer *buffer)
{
    return buffer->bytes ? buffer->bytes : "";
}

bool buffer_equals(const Buffer *one, const Buffer *other)
{
    return one->length == other->length &&
           memcmp(buffer_text(one), buffer_text(other), one->length) == 0;
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

char *text_slice(const char *text, size_t length)
{
    return memcpy(pool_allocate(length + 1), text, length);
}

char *text_lower(const char *text)
{
    char *lower = text_slice(text, strlen(text));
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

char *text_trim(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return text_slice(text, length);
}

const char *text_replace(const char *text, const char *old, const char *replacement)
{
    Buffer result = {0};
    for (const char *found; *old && (found = strstr(text, old)); text = found + strlen(old)) {
        buffer_add_bytes(&result, text, (size_t)(found - text));
        buffer_add(&result, replacement);
    }
    if (!result.bytes)
        return text;
    buffer_add(&result, text);
    return result.bytes;
}

const char *text_or_empty(const char *text)
{
    return text ? text : "";
}

bool text_equals(const char *left, const char *right)
{
    return left && right ? strcmp(left, right) == 0 : left == right;
}

bool text_starts(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix)
{
    return text && strlen(text) >= strlen(suffix) &&
           strcmp(text + strlen(text) - strlen(suffix), suffix) == 0;
}

bool text_contains(const char *text, const char *part)
{
    return text && strstr(text, part);
}

const char *text_after(const char *text, const char *prefix)
{
    return text_starts(text, prefix) ? text + strlen(prefix) : NULL;
}

int text_index(const char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; name && i < count; i++)
        if (text_equals(names[i], name))
            return (int)i;
    return -1;
}

Strings text_split(const char *text, char separator)
{
    Strings pieces = {0};
    while (text && *text) {
        size_t length = strcspn(text, (const char[]){separator, '\0'});
        if (length)
            LIST_ADD(pieces, text_slice(text, length));
        text += length + (text[length] != '\0');
    }
    return pieces;
}

const char *text_join(Strings pieces, const char *separator)
{
    Buffer joined = {0};
    for (size_t i = 0; i < pieces.count; i++) {
        buffer_add(&joined, i ? separator : "");
        buffer_add(&joined, pieces.items[i]);
    }
    return buffer_text(&joined);
}

const char *text_join_first(Strings pieces, size_t most)
{
    if (pieces.count <= most)
        return text_join(pieces, ", ");
    size_t more = pieces.count - most;
    pieces.count = most;
    return text_format("%s and %zu more", text_join(pieces, ", "), more);
}

bool strings_have(Strings strings, const char *wanted)
{
    return text_index(strings.items, strings.count, wanted) >= 0;
}

const char *text_shell_quote(const char *text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@%+,";
    if (*text && !text[strspn(text, plain)])
        return text;
    return text_format("'%s'", text_replace(text, "'", "'\\''"));
}

const char *text_shell_quote_path(const char *path)
{
    const char *in_home = text_after(path, "~/");
    return in_home ? text_format("~/%s", text_shell_quote(in_home)) : text_shell_quote(path);
}

const char *text_as_utf8(const char *text)
{
    /* Not with iconv, which needs modules that a small system lacks. */
    Buffer valid = {0};
    for (;;) {
        const char *start = text;
        unsigned point;
        for (size_t length; *text && (length = utf8_decode(text, &point));)
            text += length;
        buffer_add_bytes(&valid, start, (size_t)(text - start));
        if (!*text++)
            break;
        buffer_add(&valid, "\xef\xbf\xbd");
    }
    return buffer_text(&valid);
}

const char *text_nonce(void)
{
    unsigned long long bits = 0;
    evutil_secure_rng_get_bytes(&bits, sizeof bits);
    return text_format("sandcheck%016llx", bits);
}

size_t utf8_decode(const char *text, unsigned *point)
{
    const unsigned char *bytes = (const unsigned char *)text;
    static const unsigned smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *point = bytes[0];
    if (*point < 0x80)
        return 1;
    if (*point < 0xc0 || *point > 0xf4)
        return 0;
    const size_t length = *point < 0xe0 ? 2 : *point < 0xf0 ? 3 : 4;
    *point &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *point = *point << 6 | (bytes[i] & 0x3fU);
    }
    const bool is_surrogate = *point >= 0xd800 && *point <= 0xdfff;
    return *point < smallest[length] || *point > 0x10ffff || is_surrogate ? 0 : length;
}

bool utf8_is_among(unsigned point, const unsigned (*ranges)[2], size_t count)
{
    for (size_t i = 0; i < count && point >= ranges[i][0]; i++)
        if (point <= ranges[i][1])
            return true;
    return false;
}
