#include "base/escape.h"

#include <string.h>

#include "base/redact.h"
#include "base/text.h"

typedef struct {
    size_t length;
    char escaped[sizeof "\\uffff"]; /* empty if the character is safe */
} Character;

static bool is_unsafe(unsigned point)
{
    static const unsigned ranges[][2] = {
        {0x0000, 0x001f}, {0x007f, 0x009f}, /* C0, DEL and C1 */
        {0x061c, 0x061c}, {0x200e, 0x200f}, /* direction marks */
        {0x2028, 0x202e}, {0x2066, 0x2069}, /* line separators, overrides and isolates */
        {0xfffe, 0xffff},                   /* forbidden in XML */
    };
    return utf8_is_among(point, ranges, COUNT(ranges));
}

static Character read_character(const char *text)
{
    unsigned point;
    const size_t length = utf8_decode(text, &point);
    Character character = {length ? length : 1, ""};
    if (length > 1 && is_unsafe(point))
        snprintf(character.escaped, sizeof character.escaped, "\\u%04x", point & 0xffff);
    else if (!length || is_unsafe(point))
        snprintf(character.escaped, sizeof character.escaped, "\\x%02x", (unsigned char)*text);
    return character;
}

static const char *escape_except(const char *text, const char *kept)
{
    Buffer shown = {0};
    const char *rest = text;
    for (const char *at = text; *at;) {
        if (*at >= ' ' && *at <= '~') {
            at++;
            continue;
        }
        const Character character = read_character(at);
        if (*character.escaped && !strchr(kept, *at)) {
            buffer_add_bytes(&shown, rest, (size_t)(at - rest));
            buffer_add(&shown, character.escaped);
            rest = at + character.length;
        }
        at += character.length;
    }
    if (rest == text)
        return text;
    buffer_add(&shown, rest);
    return buffer_text(&shown);
}

const char *escape_text(const char *text)
{
    return escape_except(redact_text(text), "");
}

const char *escape_lines(const char *text)
{
    return escape_controls(redact_text(text));
}

const char *escape_controls(const char *text)
{
    return escape_except(text, "\n\t");
}

void escape_print_line(FILE *out, const char *text)
{
    fprintf(out, "%s\n", escape_text(text));
}
