#include "base/table.h"

#include <stdint.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

typedef struct TableSlot {
    const char *key;
    void *value;
} TableSlot;

static TableSlot *find_slot(const Table *table, const char *key, size_t length)
{
    uint64_t hash = 14695981039346656037U; /* FNV-1a */
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)key[i]) * 1099511628211U;
    for (hash ^= hash >> 32;; hash++) {
        TableSlot *slot = &table->slots[hash & (table->capacity - 1)];
        if (!slot->key || (strncmp(slot->key, key, length) == 0 && !slot->key[length]))
            return slot;
    }
}

static void grow(Table *table)
{
    Table larger = {.count = table->count, .capacity = table->capacity ? table->capacity * 2 : 4};
    larger.slots = pool_allocate(larger.capacity * sizeof(TableSlot));
    for (size_t i = 0; i < table->capacity; i++) {
        const char *key = table->slots[i].key;
        if (key)
            *find_slot(&larger, key, strlen(key)) = table->slots[i];
    }
    pool_release(table->slots);
    *table = larger;
}

void table_set(Table *table, const char *key, const void *value)
{
    if (table->count * 4 >= table->capacity * 3)
        grow(table);
    TableSlot *slot = find_slot(table, key, strlen(key));
    table->count += !slot->key;
    *slot = (TableSlot){key, (void *)value};
}

void *table_get_part(const Table *table, const char *key, size_t length)
{
    return table->count ? find_slot(table, key, length)->value : NULL;
}

void *table_get(const Table *table, const char *key)
{
    return table_get_part(table, key, strlen(key));
}

const char *table_address_key(const void *object)
{
    return text_format("%p", object);
}
