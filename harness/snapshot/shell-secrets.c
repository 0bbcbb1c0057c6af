#include "snapshot/shell-secrets.h"

#include <ctype.h>
#include <string.h>

#include "base/bundle.h"
#include "base/json.h"
#include "base/secret-text.h"

enum { MOST_CANDIDATES = 16, FEWEST_NUMBERS = 3 };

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

static bool is_secret_as(const char *name, const char *value)
{
    return secret_text_find(text_format("%s=%s", name, value)).count > 0;
}

/* An address with no password, or one word that is a switch or a path. */
static bool is_harmless(const char *name, const char *value)
{
    if (text_contains(value, "://"))
        return (text_ends(name, "_URL") || text_ends(name, "_URI")) &&
               !text_contains(name, "HOOK") && !is_secret_as("A", value);
    return !value[strspn(value, SHELL_NAME_LETTERS "/~.-")] && !is_secret_as("PASSWORD", value);
}

/* A library has many a `token=word`. What programs take a password from is in capitals. */
static bool counts_in_library(ShellPlace place, const char *name, const char *value)
{
    return place.definition && !strpbrk(name, SMALL_LETTERS)
               ? is_secret_as(name, value)
               : secret_text_has_token(text_format("%s=%s", name, value));
}

/* VALUE, if `value` is ${NAME:-VALUE}. */
static const char *without_fallback(const char *value)
{
    const char *name = text_after(value, "${");
    const char *rest = name ? name + strspn(name, SHELL_NAME_LETTERS) : "";
    const bool has_default = text_starts(rest, ":-") || text_starts(rest, ":=");
    return has_default && text_ends(rest, "}") ? text_slice(rest + 2, strlen(rest) - 3) : value;
}

void shell_secrets_note_value(ShellPlace place, const char *name, const char *value, bool exports)
{
    value = without_fallback(value);
    if (!is_literal(place, name, value) ||
        (place.shell->may_be_library && !exports && !counts_in_library(place, name, value)) ||
        is_harmless(name, value))
        return;
    LIST_ADD(place.facts->literals, name);
    add_definition(place, name);
}

static bool is_listed(const char *list, const char *word)
{
    return json_lists_pattern_for(
        json_object_get(json_object_get(bundle_data("secrets.json"), "shellWords"), list), word);
}

/* As zsh's completions do with `--password=[help]:value:`. A value may hold `[::1]:80`. */
static bool describes_option(const char *word)
{
    const char *equals = memchr(word, '=', strcspn(word, "["));
    return text_contains(word, "]:") && strchr("-+(*{!", *word) &&
           !(equals && isalnum((unsigned char)equals[1]));
}

/* A secret's name has words, dashes and a number or two. */
static bool is_no_name(const char *value)
{
    size_t length = 0, numbers = 0;
    for (; isalnum((unsigned char)value[length]); length++)
        numbers +=
            isdigit((unsigned char)value[length]) && isalpha((unsigned char)value[length + 1]);
    return (!value[length] && numbers >= FEWEST_NUMBERS) || secret_text_has_token(value);
}

static bool only_names_secret(const char *option, const char *value)
{
    return is_listed("namingOptions", option) ||
           (is_listed("namingUnlessRandom", option) && !is_no_name(value));
}

/* The arguments, without those that name a secret and do not hold it. */
static const char *join_arguments(Strings words)
{
    Strings kept = {0};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        const size_t length = strcspn(word, "=");
        const char *next = i + 1 < words.count ? words.items[i + 1] : "";
        if ((*word == '-' || !word[length]) &&
            only_names_secret(text_slice(word, length), word[length] ? word + length + 1 : next))
            i += !word[length];
        else if (!describes_option(word))
            LIST_ADD(kept, word);
    }
    return text_join(kept, " ");
}

static const char *assigned_value(const char *word)
{
    return text_after(word + strspn(word, SHELL_NAME_LETTERS), "=");
}

/* Told by the word after any assignments, or else by the first. NAME=ADDRESS is never help. */
static bool is_help_text(Strings words)
{
    EACH (word, words) {
        const char *value = assigned_value(word);
        if (!value)
            return is_listed("helpPrinters", word);
        if (text_starts(value + strspn(value, "(+" SHELL_NAME_LETTERS), "://"))
            return false;
        if (*value == '(')
            break;
    }
    return is_listed("helpPrinters", words.items[0]);
}

/* Not a placeholder of some help text. An assignment is judged by its name. */
static bool is_given_password(Strings words, TextPart secret)
{
    const char *value = text_slice(secret.start, (size_t)(secret.end - secret.start));
    EACH (word, words)
        if (text_starts(assigned_value(word), value))
            return false;
    const bool is_encoded = *value == '%' && strspn(value + 1, "0123456789ABCDEF") > 1;
    return (isalnum((unsigned char)*value) || is_encoded) &&
           strpbrk(value, SMALL_LETTERS "0123456789") && !strpbrk(value, "$`[:") &&
           !is_help_text(words);
}

static void note_shapes(ShellPlace place, Strings words)
{
    const char *text = join_arguments(words);
    const TextParts secrets = secret_text_find(text);
    bool has_secret = secrets.count && secret_text_has_token(text);
    for (size_t i = 0; i < secrets.count && i < MOST_CANDIDATES; i++)
        has_secret |= is_given_password(words, secrets.items[i]);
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
