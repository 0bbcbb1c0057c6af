/* Strings. Results live in the pool. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "base/memory.h"

typedef LIST_OF(const char *) Strings;

/* Text under construction. A zeroed one is empty. */
typedef struct {
    char *bytes;
    size_t length, capacity;
} Buffer;

void buffer_add_bytes(Buffer *buffer, const void *bytes, size_t length);
void buffer_add(Buffer *buffer, const char *text);
void buffer_format(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Never NULL. Valid until the buffer is added to. */
const char *buffer_text(const Buffer *buffer);
bool buffer_equals(const Buffer *one, const Buffer *other);

char *text_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *text_slice(const char *text, size_t length);
char *text_lower(const char *text);
char *text_trim(const char *text);
const char *text_or_empty(const char *text);
const char *text_replace(const char *text, const char *old, const char *replacement);
/* NULL equals only NULL. */
bool text_equals(const char *left, const char *right);
/* NULL starts with, ends with and contains nothing. */
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
bool text_contains(const char *text, const char *part);
/* What follows `prefix`, or NULL if `text` does not start with it. */
const char *text_after(const char *text, const char *prefix);
/* The position of `name` in `names`, or -1. */
int text_index(const char *const *names, size_t count, const char *name);

/* Empty pieces are left out. */
Strings text_split(const char *text, char separator);
const char *text_join(Strings pieces, const char *separator);
/* "a, b and 3 more" */
const char *text_join_first(Strings pieces, size_t most);
bool strings_have(Strings strings, const char *wanted);

/* One word for a POSIX shell. */
const char *text_shell_quote(const char *text);
/* The same, but a shell still expands a leading "~/". */
const char *text_shell_quote_path(const char *path);
/* Bytes that are not UTF-8 become U+FFFD, so that JSON can hold the text. */
const char *text_as_utf8(const char *text);
/* "sandcheck" and 16 random hex digits: text that exists nowhere by chance. */
const char *text_nonce(void);
enum { NONCE_LENGTH = 25 };

/* The characters of UTF-8 text, one at a time. */

/* Gives the length of the sequence at `text`, or 0 if it is not a valid one. */
size_t utf8_decode(const char *text, unsigned *point);
/* `ranges` holds first and last code points, in ascending order. */
bool utf8_is_among(unsigned point, const unsigned (*ranges)[2], size_t count);
