/* A copy of a result with each of its texts rewritten, for showing. */
#pragma once

#include "result/compare.h"

typedef enum {
    TEXT_ROLE_LINE,  /* a sentence, path, rule or name */
    TEXT_ROLE_LINES, /* text that is copied with its newlines */
    TEXT_ROLE_WORD,  /* a word of the format, such as a backend's name or an unknown `op` */
    TEXT_ROLE_COUNT
} TextRole;

/* `text` is never NULL. */
typedef const char *TextRewrite(const char *text, TextRole role, const void *context);

typedef struct {
    TextRewrite *rewrite;
    const void *context;
} Rewriter;

const Result *result_rewrite(const Result *result, Rewriter rewriter);
ChangeCause cause_rewrite(ChangeCause cause, Rewriter rewriter);
/* These two give NULL for NULL. */
const CheckRecord *record_rewrite(const CheckRecord *check, Rewriter rewriter);
const FindingRecord *finding_rewrite(const FindingRecord *finding, Rewriter rewriter);
