/* The pool: small blocks are cells, and those that follow a mark are not. */
#include <setjmp.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/redact.h"
#include "base/text.h"

static bool is_filled_with(const char *bytes, size_t size, char byte)
{
    while (size && bytes[size - 1] == byte)
        size--;
    return !size;
}

/* The second round takes what the first gave back. */
static void blocks_are_zeroed_aligned_and_apart(void **state)
{
    (void)state;
    enum { SIZES = 600, BLOCKS = 40 * SIZES };
    static char *blocks[BLOCKS];
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < BLOCKS; i++) {
            const size_t size = i % SIZES;
            blocks[i] = pool_allocate(size);
            assert_true(is_filled_with(blocks[i], size, 0));
            if (size && size % alignof(max_align_t) == 0)
                assert_int_equal((uintptr_t)blocks[i] % alignof(max_align_t), 0);
            memset(blocks[i], (char)(1 + i % 127), size);
        }
        for (size_t i = 0; i < BLOCKS; i++) {
            assert_true(is_filled_with(blocks[i], i % SIZES, (char)(1 + i % 127)));
            pool_release(blocks[i]);
        }
    }
}

static void there_are_more_small_blocks_than_cells(void **state)
{
    (void)state;
    enum { SIZE = 512, BLOCKS = 100000 };
    static char *blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = memset(pool_allocate(SIZE), (char)(i % 127), SIZE);
    for (size_t i = 0; i < BLOCKS; i++) {
        assert_true(is_filled_with(blocks[i], SIZE, (char)(i % 127)));
        pool_release(blocks[i]);
    }
    pool_close();
}

static void marks_take_only_what_lies_between_them(void **state)
{
    (void)state;
    const char *before = text_format("before");
    const void *earlier = pool_mark();
    const char *secret = "https://user:a1b2c3d4e5f6@host.test/";
    /* The first call loads what every later one needs. */
    const bool hides = !text_contains(redact_text(secret), "a1b2c3");
    const void *later = pool_mark();
    const char *after = text_format("after");
    pool_release_between(earlier, later);
    for (size_t size = 0; size < 2000; size++)
        memset(pool_allocate(size), 'x', size);
    assert_true(hides);
    assert_false(text_contains(redact_text(secret), "a1b2c3"));
    assert_string_equal(before, "before");
    assert_string_equal(after, "after");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_zeroed_aligned_and_apart),
        cmocka_unit_test(there_are_more_small_blocks_than_cells),
        cmocka_unit_test(marks_take_only_what_lies_between_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
