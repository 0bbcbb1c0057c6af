#include "base/memory.h"

#include <jansson.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/cells.h"
#include "base/exit-code.h"

/* One malloc a block, in a ring that has the order in which they were made. */
typedef struct Block {
    struct Block *previous, *next;
    alignas(max_align_t) char bytes[];
} Block;

static Block ring = {&ring, &ring};
static size_t open_marks;

void pool_exhausted(void)
{
    fputs("sandcheck: out of memory\n", stderr);
    exit(EXIT_INCONCLUSIVE);
}

void *pool_allocate(size_t size)
{
    /* A mark must find all that follows it, and cells have no order. */
    void *cell = open_marks ? NULL : cells_take(size);
    if (cell)
        return cell;
    Block *block = calloc(1, sizeof(Block) + size);
    if (!block)
        pool_exhausted();
    block->previous = &ring;
    block->next = ring.next;
    ring.next->previous = block;
    ring.next = block;
    return block->bytes;
}

static Block *block_of(const void *bytes)
{
    return (Block *)((char *)bytes - offsetof(Block, bytes));
}

void pool_release(void *bytes)
{
    if (!bytes || cells_give_back(bytes))
        return;
    Block *block = block_of(bytes);
    block->previous->next = block->next;
    block->next->previous = block->previous;
    free(block);
}

const void *pool_mark(void)
{
    open_marks++;
    return pool_allocate(0);
}

void pool_release_between(const void *earlier, const void *later)
{
    const Block *end = block_of(earlier)->next;
    for (Block *block = block_of(later), *next; block != end; block = next) {
        next = block->next;
        pool_release(block->bytes);
    }
    open_marks -= 2;
}

void pool_open(void)
{
    json_set_alloc_funcs(pool_allocate, pool_release);
}

void pool_keep_since(const void *mark)
{
    Block *newest = ring.next, *oldest = block_of(mark);
    ring.next = oldest->next;
    ring.next->previous = &ring;
    oldest->next = newest;
    newest->previous = oldest;
    open_marks--;
}

void pool_close(void)
{
    for (Block *block = ring.next, *next; block != &ring; block = next) {
        next = block->next;
        free(block);
    }
    ring.previous = ring.next = &ring;
    open_marks = 0;
    cells_clear();
}

/* It lies behind the items, in their block, so the unused part ends where it begins. */
struct ListRoom {
    char *start;
};

/* Only a list that ends where the unused part starts may grow into it. */
static bool has_room(const char *items, size_t used, const ListRoom *room, size_t wanted)
{
    return room && items + used == room->start &&
           wanted <= (size_t)((const char *)room - room->start);
}

void *list_reserve(void *items, size_t count, ListRoom **room, size_t more, size_t item_size)
{
    const size_t used = count * item_size, size = (count + more) * item_size;
    if (!more || has_room(items, used, *room, size - used))
        return items;
    const size_t padded = (size + alignof(ListRoom) - 1) / alignof(ListRoom) * alignof(ListRoom);
    char *larger = pool_allocate(padded + sizeof(ListRoom));
    if (count)
        memcpy(larger, items, used);
    *room = (ListRoom *)(larger + padded);
    (*room)->start = larger + used;
    return larger;
}

void *list_take_slot(void *items, size_t count, ListRoom **room, size_t item_size)
{
    /* Most lists stay short, so each starts with no room to spare. */
    if (!has_room(items, count * item_size, *room, item_size))
        items = list_reserve(items, count, room, count ? count : 1, item_size);
    (*room)->start += item_size;
    return items;
}

void list_reuse(void *items, ListRoom *room)
{
    if (room)
        room->start = items;
}
