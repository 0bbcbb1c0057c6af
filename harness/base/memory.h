/* Allocation that cannot fail, from one pool that lives as long as the command.
 *
 * Everything that a function here or elsewhere in sandcheck returns, jansson's values included,
 * belongs to the pool unless its header says otherwise. Nobody has to free it. */
#pragma once

#include <stddef.h>

/* Zeroed memory. Ends the program if there is none. */
void *pool_allocate(size_t size) __attribute__((returns_nonnull));
/* Ends the program, also for a library that has run out of memory. */
_Noreturn void pool_exhausted(void);
/* Gives one block back early, for loops that would otherwise grow without bound. */
void pool_release(void *bytes);
/* Gives back, at once, all that was allocated between two marks, and the marks. Only for pure code,
 * which keeps nothing. While a mark is open, small blocks take about twice the room. */
const void *pool_mark(void);
void pool_release_between(const void *earlier, const void *later);
/* Routes jansson through the pool. Call once, before any JSON is made. */
void pool_open(void);
/* For what is made once and shared: all since the mark outlives other marks, and pool_close(). */
void pool_keep_since(const void *mark);
/* Frees everything else. */
void pool_close(void);

#define NEW(type) ((type *)pool_allocate(sizeof(type)))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* What is still unused of a list's array. All copies of the list share it. */
typedef struct ListRoom ListRoom;

/* A growing array. A zeroed one is empty, and adding may move its items. A copy shares the items,
 * but adding to one list never changes another. `room` is NULL in a list of borrowed items. */
#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count;                                                                              \
        ListRoom *room;                                                                            \
    }

void *list_take_slot(void *items, size_t count, ListRoom **room, size_t item_size)
    __attribute__((returns_nonnull));

#define LIST_ADD(list, ...)                                                                        \
    do {                                                                                           \
        __typeof__(*(list).items) added_ = __VA_ARGS__;                                            \
        (list).items = list_take_slot((list).items, (list).count, &(list).room, sizeof added_);    \
        (list).items[(list).count++] = added_;                                                     \
    } while (0)

void *list_reserve(void *items, size_t count, ListRoom **room, size_t more, size_t item_size);

/* Makes room for `more` items at once. A list that grows by steps leaves each old array behind. */
#define LIST_RESERVE(list, more)                                                                   \
    ((list).items = list_reserve((list).items, (list).count, &(list).room, more,                   \
                                 sizeof(__typeof__(*(list).items))))

void list_reuse(void *items, ListRoom *room);

/* Empties a list that has no copies, and keeps its array for the next items. */
#define LIST_REUSE(list) ((list).count = 0, list_reuse((list).items, (list).room))

/* Runs the body with `item` as a copy of each item in turn. `break` and `continue` work. */
#define EACH(item, list)                                                                           \
    for (size_t item##_at = 0, item##_go = 1; item##_go && item##_at < (list).count; item##_at++)  \
        for (__typeof__ (*(list).items)(item) = (item##_go = 0, (list).items[item##_at]);          \
             !item##_go; item##_go = 1)
