/* The pool's small blocks, packed with no header. Most hold a few words, less than malloc adds. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Zeroed memory. NULL if that is too large for a cell, or if none is left. */
void *cells_take(size_t size);
/* False if `bytes` is no cell. */
bool cells_give_back(void *bytes);
void cells_clear(void);
