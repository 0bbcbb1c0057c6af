#include "snapshot/shell-secrets.h"

#include <ctype.h>
#include <string.h>

#include "base/secret-text.h"

#define SMALL_LETTERS "abcdefghijklmnopqrstuvwxyz"

static void add_definition(ShellPlace place, const char *variable)
{
    if (place.definition && !place.shell->is_past_early_return)
        LIST_ADD(place.facts->defined, (ShellDefinition){place.definition, variable});
}

static bool is_literal(ShellPlace place, const char *name, const char *value)
{
    return !strpbrk(value, "$`") ||
           (!strchr("$`", *value) && (text_contains(place.typed, text_format("%s='", name)) ||
                                      text_contains(place.typed, "\\$")));
}

/* A library has many a `token=word`. What programs take a password from is in capitals. */
static bool counts_in_library(ShellPlace place, const char *name, const char *value)
{
    const char *assignment = text_format("%s=%s", name, value);
    return place.definition && !strpbrk(name, SMALL_LETTERS) ? secret_text_find(assignment).count
                                                             : secret_text_has_token(assignment);
}

void shell_secrets_note_value(ShellPlace place, const char *name, const char *value, bool exports)
{
    if (!is_literal(place, name, value) ||
        (place.shell->may_be_library && !exports && !counts_in_library(place, name, value)))
        return;
    LIST_ADD(place.facts->literals, name);
    add_definition(place, name);
}

/* A password that an option or an address holds, and not a word of some help text. */
static bool is_given_password(const char *text, TextPart secret)
{
    const char *value = text_slice(secret.start, (size_t)(secret.end - secret.start));
    const char *word = secret.start;
    while (word > text && word[-1] != ' ')
        word--;
    const bool is_in_address = *secret.end == '@';
    const bool is_in_option = *word == '-' && !memchr(word, ':', (size_t)(secret.end - word));
    return isalnum((unsigned char)*value) && strpbrk(value, SMALL_LETTERS) &&
           !strpbrk(value, "$`[:") &&
           (is_in_address || is_in_option ||
            (word == secret.start && strpbrk(value, "0123456789")));
}

static void note_shapes(ShellPlace place, Strings words)
{
    const char *text = text_join(words, " ");
    /* That is how zsh's completions describe an option. */
    if (text_contains(text, "]:"))
        return;
    const TextParts secrets = secret_text_find(text);
    bool has_secret = secrets.count && secret_text_has_token(text);
    EACH (secret, secrets)
        has_secret |= is_given_password(text, secret);
    place.facts->has_secret_shape |= has_secret;
    if (has_secret)
        add_definition(place, NULL);
}

/* `definition` is NAME=COMMANDS. */
static void note_alias(ShellPlace outer, const char *definition)
{
    const char *commands = strchr(definition, '=') + 1;
    const ShellPlace place = {outer.shell, outer.facts, commands,
                              text_slice(definition, strcspn(definition, "="))};
    /* Between double quotes, a variable or a command's output becomes part of the alias. */
    const bool is_expanded = text_contains(outer.typed, text_format("%s=\"", place.definition)) &&
                             !text_contains(outer.typed, "\\$");
    for (const char *at = commands; *at;) {
        const Strings words = shell_words_take(&at);
        note_shapes(place, words);
        EACH (word, words) {
            const size_t length = strspn(word, SHELL_NAME_LETTERS);
            if (!length || word[length] != '=' || !word[length + 1])
                continue;
            const char *name = text_slice(word, length), *value = word + length + 1;
            if (is_expanded && strchr(value, '$'))
                add_definition(place, name);
            else
                shell_secrets_note_value(place, name, value, true);
        }
    }
}

/* fish has `set -x NAME VALUE`, and saves it as `SETUVAR --export NAME:VALUE`. */
static void note_fish_variable(ShellPlace place, Strings words)
{
    static const char *const other_uses[] = {"-e",  "-q",  "-eU",     "-Ue",
                                             "-eg", "-ge", "--erase", "--query"};
    const char *last = words.items[words.count - 1], *colon = strchr(last, ':');
    place.definition = NULL;
    if (text_equals(words.items[0], "SETUVAR") && colon && colon[1])
        shell_secrets_note_value(place, text_slice(last, (size_t)(colon - last)), colon + 1, true);
    else if (text_equals(words.items[0], "set") && words.count > 2 && *last && *last != '(' &&
             text_index(other_uses, COUNT(other_uses), words.items[1]) < 0)
        shell_secrets_note_value(place, words.items[words.count - 2], last,
                                 words.count > 3 && strchr(words.items[1], 'x'));
}

void shell_secrets_note_command(ShellPlace place, Strings words)
{
    note_fish_variable(place, words);
    if (!text_equals(words.items[0], "alias")) {
        note_shapes(place, words);
        return;
    }
    EACH (word, words)
        if (strchr(word, '='))
            note_alias(place, word);
}
