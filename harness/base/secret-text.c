#include "base/secret-text.h"

#include <ctype.h>
#include <jansson.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

#include "base/table.h"

#define QUOTES "\"'"
#define BLANKS " \t"

enum {
    SHORTEST_TAIL = 4,    /* after a prefix that only tokens have */
    SHORTEST_RANDOM = 12, /* letters and digits in a row */
    LONGEST_NAME = 64,    /* of a longer name, only the end counts */
    LONGEST_LOOK = 256,   /* a value is judged by its start, which keeps the time linear */
    LONGEST_CLUSTER = 7,
    MOST_OPTIONS = 32
};

static const unsigned char shapes_text[] = {
#include "embedded/redaction.json.inc"
    0};

typedef struct {
    Strings named, after, unless; /* the last two are words earlier in the command */
    bool is_pair;                 /* its value is USER:PASSWORD */
    bool is_attached;             /* only -pVALUE counts */
} SecretOption;

static struct {
    Strings prefixes, long_prefixes, schemes, harmless_values, addresses;
    Strings endings, last_words, random_last_words, inner_words, headers, harmless_first_words;
    LIST_OF(SecretOption) options;
    Table programs; /* each word of an `after` or an `unless` */
} shapes;
static Table remembered;

static Strings words_of(const json_t *object, const char *key)
{
    Strings words = {0};
    const json_t *list = json_object_get(object, key);
    for (size_t i = 0; i < json_array_size(list); i++)
        LIST_ADD(words, json_string_value(json_array_get(list, i)));
    return words;
}

static void load_shapes(void)
{
    const void *mark = pool_mark();
    const json_t *data = json_loads((const char *)shapes_text, 0, NULL);
    const json_t *names = json_object_get(data, "names"),
                 *records = json_object_get(data, "options");
    shapes.prefixes = words_of(data, "prefixes");
    shapes.long_prefixes = words_of(data, "prefixesOfLongTokens");
    shapes.schemes = words_of(data, "schemes");
    shapes.harmless_values = words_of(data, "harmlessValues");
    shapes.addresses = words_of(data, "addresses");
    shapes.endings = words_of(names, "endings");
    shapes.last_words = words_of(names, "lastWords");
    shapes.random_last_words = words_of(names, "lastWordsOfRandomValues");
    shapes.headers = words_of(names, "headers");
    shapes.harmless_first_words = words_of(names, "harmlessFirstWords");
    shapes.inner_words = words_of(names, "innerWordsOfRandomValues");
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        const SecretOption option = {words_of(record, "named"), words_of(record, "after"),
                                     words_of(record, "unless"),
                                     json_is_true(json_object_get(record, "pair")),
                                     json_is_true(json_object_get(record, "attached"))};
        EACH (program, option.after)
            table_set(&shapes.programs, program, program);
        EACH (program, option.unless)
            table_set(&shapes.programs, program, program);
        if (shapes.options.count < MOST_OPTIONS)
            LIST_ADD(shapes.options, option);
    }
    pool_keep_since(mark);
}

static size_t length_of(TextPart span)
{
    return (size_t)(span.end - span.start);
}

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

static char quote_or_none(char character)
{
    return (char)(is_one_of(character, QUOTES) ? character : 0);
}

static bool is_in_word(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '-';
}

static TextPart word_at(const char *start)
{
    const char *end = start;
    while (is_in_word(*end))
        end++;
    return (TextPart){start, end};
}

static bool is_listed(TextPart span, Strings words)
{
    EACH (word, words)
        if (strncasecmp(span.start, word, length_of(span)) == 0 && strlen(word) == length_of(span))
            return true;
    return false;
}

/* What follows the first of `prefixes` that `text` starts with, or NULL. */
static const char *after_any(const char *text, Strings prefixes)
{
    EACH (prefix, prefixes)
        if (*text == *prefix && text_starts(text, prefix))
            return text + strlen(prefix);
    return NULL;
}

/* Long, and with letters as well as digits. Words and numbers are not. */
static bool looks_random(TextPart span)
{
    size_t letters = 0, digits = 0;
    for (const char *at = span.start; at < span.end; at++) {
        letters += isalpha((unsigned char)*at) != 0;
        digits += isdigit((unsigned char)*at) != 0;
    }
    return letters && digits && letters + digits >= SHORTEST_RANDOM;
}

static bool is_path(TextPart value)
{
    const size_t length = length_of(value);
    if (text_starts(value.start, "~/") || text_starts(value.start, "./") ||
        text_starts(value.start, "../"))
        return true;
    /* Base64 can start with a slash too. */
    size_t capitals = 0;
    for (size_t i = 0; i < length; i++)
        capitals += isupper((unsigned char)value.start[i]) != 0;
    return *value.start == '/' && (capitals < length / 4 || !looks_random(value));
}

/* A variable, a placeholder, a regular expression, a file or a switch. */
static bool is_harmless(TextPart value)
{
    const char *start = value.start;
    return !length_of(value) || is_one_of(*start, "<{(@=" BLANKS) || text_starts(start, REDACTED) ||
           (is_one_of(*start, "$%") && (isalpha((unsigned char)start[1]) || start[1] == '_')) ||
           (*start == '$' && length_of(value) <= 2) || text_starts(start, "…") || is_path(value) ||
           is_listed(value, shapes.harmless_values) || is_listed(value, shapes.schemes);
}

/* `quote` is 0 for a value without quotes. A command inside a value is never hidden. */
static bool ends_value(const char *at, char quote)
{
    if (!*at || is_one_of(*at, "\r\n`") || (*at == '$' && is_one_of(at[1], "({")))
        return true;
    if (quote)
        return *at == quote || (*at == '*' && at[1] == ')');
    return is_one_of(*at, BLANKS QUOTES "&;|<>") || (*at == ')' && !is_in_word(at[1]));
}

static TextPart value_within(const char *start, char quote, size_t most)
{
    TextPart value = {start, start};
    while (length_of(value) < most && !ends_value(value.end, quote))
        value.end++;
    /* The wildcard of a rule stays, and so do the escape of a quote and the end of a sentence. */
    while (value.end > start && is_one_of(value.end[-1], "*:\\.," BLANKS))
        value.end--;
    return value;
}

typedef enum { VALUE_ANY, VALUE_RANDOM } ValueTest;

/* The secret that starts at `at`, inside `quote` or in quotes of its own. */
static TextPart value_at(const char *at, char quote, ValueTest test)
{
    for (const char *opening = at; is_one_of(*opening, QUOTES "\\"); opening++)
        if (*opening != '\\') {
            quote = *opening;
            at = opening + 1;
        }
    /* That quote closed something else. */
    if (is_one_of(*at, ",)]}*"))
        return (TextPart){0};
    const TextPart start = value_within(at, quote, LONGEST_LOOK);
    if (is_harmless(start))
        return (TextPart){0};
    if (test == VALUE_ANY)
        return value_within(at, quote, SIZE_MAX);
    /* A host or a file can have letters and digits too. */
    const TextPart word = value_within(at, 0, LONGEST_LOOK);
    const char *dot = memchr(at, '.', length_of(word));
    return looks_random((TextPart){at, dot ? dot : word.end}) &&
                   !text_starts(word_at(at).end, "://")
               ? value_within(at, 0, SIZE_MAX)
               : (TextPart){0};
}

/* ghp_..., and the dotted parts of a JSON web token. */
static TextPart find_prefixed(TextPart word)
{
    /* As in a file called API_ghp_... */
    const size_t capitals = strspn(word.start, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
    if (capitals && word.start[capitals - 1] == '_' && !after_any(word.start, shapes.prefixes) &&
        !after_any(word.start, shapes.long_prefixes))
        word.start += capitals;
    const char *tail = after_any(word.start, shapes.prefixes);
    size_t shortest = SHORTEST_TAIL;
    if (!tail && (tail = after_any(word.start, shapes.long_prefixes)))
        shortest = SHORTEST_RANDOM;
    if (!tail)
        return (TextPart){0};
    TextPart token = word_at(tail);
    size_t run = 0;
    for (const char *at = tail; at < token.end && run < shortest; at++)
        run = isalnum((unsigned char)*at) || shortest == SHORTEST_TAIL ? run + 1 : 0;
    const bool is_plain = strspn(tail, "abcdefghijklmnopqrstuvwxyz_-") >= length_of(token);
    if (run < shortest || (shortest == SHORTEST_RANDOM && is_plain))
        return (TextPart){0};
    while (is_one_of(*token.end, ".+=") && is_in_word(token.end[1]))
        token.end = word_at(token.end + 1).end;
    return token;
}

typedef enum { NAME_PLAIN, NAME_OF_RANDOM_SECRET, NAME_OF_SECRET, NAME_OF_HEADER } NameKind;

static NameKind classify_name(TextPart word)
{
    while (word.start < word.end && !isalnum((unsigned char)*word.start))
        word.start++;
    TextPart last = {word.end, word.end};
    while (last.start > word.start && isalnum((unsigned char)last.start[-1]))
        last.start--;
    const TextPart first = {word.start, word.start + strcspn(word.start, "_-=:\\" BLANKS QUOTES)};
    if (is_listed(first, shapes.harmless_first_words))
        return NAME_PLAIN;
    if (is_listed(last, shapes.headers))
        return NAME_OF_HEADER;
    char letters[LONGEST_NAME + 1];
    size_t length = 0;
    for (const char *at = length_of(word) > LONGEST_NAME ? word.end - LONGEST_NAME : word.start;
         at < word.end; at++)
        if (isalnum((unsigned char)*at))
            letters[length++] = (char)tolower((unsigned char)*at);
    letters[length] = '\0';
    EACH (ending, shapes.endings)
        if (text_ends(letters, ending))
            return NAME_OF_SECRET;
    if (is_listed(last, shapes.last_words))
        return NAME_OF_SECRET;
    EACH (inner, shapes.inner_words)
        if (strstr(letters, inner))
            return NAME_OF_RANDOM_SECRET;
    return is_listed(last, shapes.random_last_words) ? NAME_OF_RANDOM_SECRET : NAME_PLAIN;
}

/* Past "Bearer " or its like, which says nothing secret. */
static const char *skip_scheme(const char *at)
{
    const TextPart scheme = word_at(at);
    const size_t blanks = strspn(scheme.end, BLANKS "\\");
    return blanks && is_one_of(scheme.end[blanks - 1], BLANKS) && is_listed(scheme, shapes.schemes)
               ? scheme.end + blanks
               : at;
}

static bool is_variable_name(TextPart word)
{
    return strspn(word.start, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == length_of(word);
}

/* "NAME": "VALUE". Whatever its name, a variable of the settings may hold a token. */
static TextPart find_member(TextPart name, NameKind kind, const char *colon)
{
    const char *value = colon + 1 + strspn(colon + 1, BLANKS);
    const char *quote = value + strspn(value, "\\");
    if (!is_one_of(*quote, QUOTES))
        return (TextPart){0};
    const char *inside = skip_scheme(quote + 1);
    if (is_one_of(*inside, QUOTES "\\"))
        return (TextPart){0};
    if (kind >= NAME_OF_SECRET)
        return value_at(inside, *quote, VALUE_ANY);
    const TextPart word = word_at(inside);
    const bool is_hash = strspn(word.start, "0123456789abcdef") == length_of(word);
    const bool is_token = (kind != NAME_PLAIN || (is_variable_name(name) && !is_hash)) &&
                          is_one_of(*word.end, QUOTES "\\+=") && looks_random(word) &&
                          !memchr(word.start, '-', length_of(word));
    return is_token ? value_at(inside, *quote, VALUE_RANDOM) : (TextPart){0};
}

/* NAME=VALUE, --name VALUE, a header, or a member of JSON. `before` precedes the name. */
static TextPart find_named(TextPart name, char before)
{
    if (!is_one_of(*name.end, "=:\\" BLANKS QUOTES))
        return (TextPart){0};
    const char *next = name.end + 1 + strspn(name.end + 1, BLANKS);
    /* Most words stand in a sentence. */
    if (is_one_of(*name.end, BLANKS) && *name.start != '-' && !looks_random(word_at(next)))
        return (TextPart){0};
    const NameKind kind = classify_name(name);
    const char *closing = name.end + strspn(name.end, "\\");
    if (is_one_of(*closing, QUOTES) && closing[1 + strspn(closing + 1, BLANKS)] == ':')
        return find_member(name, kind, strchr(closing, ':'));
    if (kind == NAME_PLAIN || is_one_of(*name.end, "\\" QUOTES) || is_one_of(before, "${"))
        return (TextPart){0};
    /* In an address, ?key= is how a service takes its API key. */
    const bool is_query_key = is_one_of(before, "?&") && text_starts(name.start, "key=");
    const ValueTest test =
        kind == NAME_OF_RANDOM_SECRET && !is_query_key ? VALUE_RANDOM : VALUE_ANY;
    if (*name.end == '=')
        return value_at(name.end + 1, 0, test);
    /* A sentence can have a colon or a blank after such a word too. */
    if (*name.end == ':') {
        const char *value = skip_scheme(next), quote = quote_or_none(before);
        const bool is_header = kind == NAME_OF_HEADER || quote || text_starts(name.start, "X-");
        return is_one_of(*value, QUOTES "\\") && quote
                   ? (TextPart){0}
                   : value_at(value, quote, is_header ? test : VALUE_RANDOM);
    }
    if (*name.start == '-')
        return *next == '-' ? (TextPart){0} : value_at(next, 0, test);
    return kind == NAME_OF_SECRET ? value_at(next, 0, VALUE_RANDOM) : (TextPart){0};
}

/* Of USER:PASSWORD, the password, or all of it if the user is the token. */
static TextPart secret_of_pair(TextPart pair, bool may_be_bare)
{
    const char *colon = memchr(pair.start, ':', length_of(pair));
    const TextPart user = {pair.start, colon ? colon : pair.end};
    if ((colon || may_be_bare) && looks_random(user) && !is_harmless(user) &&
        !memchr(user.start, '.', length_of(user)) && !memchr(user.start, '@', length_of(user)))
        return pair;
    const TextPart password = {colon ? colon + 1 : pair.end, pair.end};
    const bool is_open = is_one_of(*password.start, "*") || text_starts(password.start, "${") ||
                         text_starts(password.start, "$(") || text_starts(password.start, "//");
    return is_open || is_harmless(password) ? (TextPart){0} : password;
}

/* `host` follows "://". */
static TextPart find_in_address(const char *host)
{
    const char *hook = after_any(host, shapes.addresses), *user_end = NULL;
    if (hook)
        return value_at(hook, 0, VALUE_ANY);
    for (const char *at = host; *at && !is_one_of(*at, "/[`\r\n" BLANKS QUOTES); at++)
        if (*at == '@')
            user_end = at;
    return user_end ? secret_of_pair((TextPart){host, user_end}, true) : (TextPart){0};
}

/* For each of `shapes.options`, a bit for what the command's earlier words said. */
typedef struct {
    unsigned applies, is_ruled_out;
} CommandSoFar;

static void note_program(CommandSoFar *command, TextPart word)
{
    const char *program = table_get_part(&shapes.programs, word.start, length_of(word));
    /* A near miss of a rule puts an x before its program. */
    if (!program && *word.start == 'x')
        program = table_get_part(&shapes.programs, word.start + 1, length_of(word) - 1);
    for (size_t i = 0; program && i < shapes.options.count; i++) {
        command->applies |= (unsigned)strings_have(shapes.options.items[i].after, program) << i;
        command->is_ruled_out |= (unsigned)strings_have(shapes.options.items[i].unless, program)
                                 << i;
    }
}

static TextPart value_of_pair_option(const char *at)
{
    const char *start = at + strspn(at, QUOTES "\\");
    const char quote = quote_or_none(start[-1]);
    const TextPart look = value_within(start, quote, LONGEST_LOOK);
    /* A token as the user has an empty password. */
    const TextPart secret = secret_of_pair(look, *look.end == ':');
    return secret.start ? value_within(secret.start, quote, SIZE_MAX) : secret;
}

/* As -u does in -sSu. */
static bool ends_cluster(TextPart word, Strings options)
{
    const char last[] = {'-', word.end[-1], '\0'};
    return isalpha((unsigned char)word.start[1]) && length_of(word) <= LONGEST_CLUSTER &&
           strings_have(options, last);
}

static TextPart find_in_option(TextPart word, CommandSoFar command)
{
    for (size_t i = 0; text_starts(word.start, "-") && i < shapes.options.count; i++) {
        const SecretOption *option = &shapes.options.items[i];
        const char *rest = after_any(word.start, option->named);
        if (!rest && option->is_pair && ends_cluster(word, option->named))
            rest = word.end;
        if (!rest || (option->after.count && !(command.applies >> i & 1)) ||
            command.is_ruled_out >> i & 1)
            continue;
        const char *value = *rest == '=' ? rest + 1 : rest + strspn(rest, BLANKS);
        const bool is_short = rest == word.start + 2;
        if (*value == '-' || (value == rest ? !is_short : option->is_attached))
            continue;
        return option->is_pair ? value_of_pair_option(value) : value_at(value, 0, VALUE_ANY);
    }
    return (TextPart){0};
}

/* What follows the first line of a private key in PEM. Its newlines may be escaped. */
static TextPart find_key_block(TextPart word, const char *text)
{
    const size_t lead = strlen("PRIVATE ");
    if ((size_t)(word.start - text) < lead || !text_starts(word.start - lead, "PRIVATE KEY-----"))
        return (TextPart){0};
    TextPart key = {word.start + strlen("KEY-----"), NULL};
    key.start += strspn(key.start, "\r\n ");
    key.end = key.start;
    while (isalnum((unsigned char)*key.end) || is_one_of(*key.end, "+/=\\\r\n "))
        key.end++;
    while (key.end > key.start && is_one_of(key.end[-1], "\\\r\n "))
        key.end--;
    return length_of(key) >= SHORTEST_RANDOM && memchr(key.start, ' ', SHORTEST_RANDOM) == NULL
               ? key
               : (TextPart){0};
}

/* The secret that `word` is or announces. */
static TextPart find_secret(TextPart word, const char *text, CommandSoFar command)
{
    TextPart secret = find_prefixed(word);
    if (!secret.start && length_of(word) >= SHORTEST_RANDOM &&
        table_get_part(&remembered, word.start, length_of(word)))
        return word;
    /* An address that was taken for a path has one slash left. */
    if (!secret.start && text_starts(word.end, ":/"))
        secret = find_in_address(word.end + 1 + strspn(word.end + 1, "/"));
    if (!secret.start)
        secret = find_in_option(word, command);
    if (!secret.start)
        secret = find_key_block(word, text);
    return secret.start ? secret : find_named(word, *(word.start > text ? word.start - 1 : ""));
}

TextParts secret_text_find(const char *text)
{
    if (!shapes.options.count)
        load_shapes();
    TextParts secrets = {0};
    CommandSoFar command = {0};
    TextPart pending = {0}; /* announced by an earlier word, and not reached yet */
    for (const char *at = text; *at || pending.start;) {
        if (pending.start && at >= pending.start) {
            LIST_ADD(secrets, pending);
            at = at > pending.end ? at : pending.end;
            pending = (TextPart){0};
        } else if (!is_in_word(*at)) {
            if (is_one_of(*at++, "\n;|&)"))
                command = (CommandSoFar){0};
        } else {
            const TextPart word = word_at(at);
            const TextPart secret = pending.start ? pending : find_secret(word, text, command);
            pending = length_of(secret) ? secret : (TextPart){0};
            note_program(&command, word);
            at = word.end;
        }
    }
    return secrets;
}

bool secret_text_has_token(const char *text)
{
    const TextParts secrets = secret_text_find(text);
    EACH (secret, secrets)
        if (looks_random(secret))
            return true;
    return false;
}

void secret_text_remember(const char *text)
{
    const TextParts secrets = secret_text_find(text);
    EACH (secret, secrets)
        for (TextPart word = {NULL, secret.start}; word.end < secret.end; word.end++) {
            word = word_at(word.end);
            if (looks_random(word))
                table_set(&remembered, text_slice(word.start, length_of(word)), REDACTED);
        }
}
