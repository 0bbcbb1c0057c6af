#include "base/cells.h"

#include <stdalign.h>
#include <stdint.h>
#include <string.h>

/* AddressSanitizer sees only the edges of what malloc gives. */
#if defined(__SANITIZE_ADDRESS__)
#define IS_SANITIZED true
#elif defined(__has_feature)
#define IS_SANITIZED __has_feature(address_sanitizer)
#else
#define IS_SANITIZED false
#endif

enum { WORD = sizeof(void *), MOST_WORDS = 64, SHEET_SIZE = 8192, MOST_SHEETS = 5000 };

/* Each sheet is cut into cells of one size, and takes no memory before that. */
static alignas(max_align_t) char sheets[MOST_SHEETS][SHEET_SIZE];
static unsigned char words_in_cell[MOST_SHEETS];
static size_t sheets_cut;
/* By their size in words. Each holds the address of the next. */
static void *unused[MOST_WORDS + 1];

static void add_unused(void *cell, size_t words)
{
    memcpy(cell, (const void *)&unused[words], WORD);
    unused[words] = cell;
}

static void cut_sheet(size_t words)
{
    for (size_t i = SHEET_SIZE / (words * WORD); i-- > 0;)
        add_unused(&sheets[sheets_cut][i * words * WORD], words);
    words_in_cell[sheets_cut++] = (unsigned char)words;
}

void *cells_take(size_t size)
{
    const size_t words = size ? (size - 1) / WORD + 1 : 1;
    if (IS_SANITIZED || words > MOST_WORDS)
        return NULL;
    if (!unused[words] && sheets_cut < MOST_SHEETS)
        cut_sheet(words);
    void *cell = unused[words];
    if (!cell)
        return NULL;
    memcpy((void *)&unused[words], cell, WORD);
    return memset(cell, 0, words * WORD);
}

bool cells_give_back(void *bytes)
{
    const size_t sheet = ((uintptr_t)bytes - (uintptr_t)sheets) / SHEET_SIZE;
    if (sheet < sheets_cut)
        add_unused(bytes, words_in_cell[sheet]);
    return sheet < sheets_cut;
}

void cells_clear(void)
{
    sheets_cut = 0;
    memset((void *)unused, 0, sizeof unused);
}
