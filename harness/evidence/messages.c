#include "evidence/messages.h"

#include <ctype.h>
#include <string.h>

#include "base/bundle.h"
#include "base/path.h"
#include "evidence/line.h"
#include "policy/hosts.h"
#include "policy/shell.h"

typedef struct {
    const json_t *known;
    const Policy *policy;
    const char *command, *folder, *program;
    const char *tar_folder; /* from which tar names what it unpacks, or NULL */
    Attempts attempts;
    bool sandbox_names_hosts;
} MessageReader;

/* One line that tells of an error. */
typedef struct {
    MessageReader *reader;
    const char *line, *lower;
    Strings around;      /* the other lines, nearest first */
    const char *context; /* the same as one text, in lower case */
    const char *error, *error_phrase;
} Message;

static bool has_word_at(const char *text, const char *at, const char *phrase)
{
    const char *end = at + strlen(phrase);
    /* "errno 1" is not in "errno 13", "eperm" not in a longer word, and ".sock" not in ".socket".
     */
    return !(at > text && isalpha((unsigned char)at[-1]) && isalpha((unsigned char)*at)) &&
           !(isdigit((unsigned char)end[-1]) && isdigit((unsigned char)*end)) &&
           !(*at == '.' && isalpha((unsigned char)*end));
}

/* The first of the record's `list` that starts a word in the lower-case `text`, or NULL. */
static const char *find_phrase(const json_t *record, const char *list, const char *text)
{
    const json_t *phrases = json_object_get(record, list);
    for (size_t i = 0; i < json_array_size(phrases); i++) {
        const char *phrase = json_string_value(json_array_get(phrases, i));
        for (const char *at = text; (at = strstr(at, phrase)); at++)
            if (has_word_at(text, at, phrase))
                return phrase;
    }
    return NULL;
}

static JsonItems records(const MessageReader *reader, const char *list)
{
    return json_items(json_object_get(reader->known, list));
}

/* A log may come from another Mac, whose home has another name. */
static const char *resolve(const MessageReader *reader, const char *written)
{
    const Machine *machine = reader->policy->settings->machine;
    const char *path = machine_expand_from(machine, reader->folder, written);
    const char *in_users = policy_is_macos(reader->policy) ? text_after(path, "/Users/") : NULL;
    const size_t name = in_users ? strcspn(in_users, "/") : 0;
    if (!in_users || path_within(machine->home, "/Users") || text_starts(in_users, "Shared"))
        return path;
    return path_join(machine->home, text_format(".%s", in_users + name));
}

static void add(MessageReader *reader, Attempt attempt)
{
    attempt.is_told = true;
    attempt.program = reader->program;
    LIST_ADD(reader->attempts, attempt);
}

/* Lines such as "node(12) deny(1) mach-lookup com.apple.x" and "deny network-outbound x.test:443".
 */
static bool take_violation(const Message *message)
{
    MessageReader *reader = message->reader;
    const char *deny = strstr(message->line, "deny(");
    deny = deny ? deny : strstr(message->line, "deny ");
    if (!deny)
        return false;
    const Strings words = text_split(deny, ' ');
    const JsonItems actions = json_items(json_at(reader->known, "violations.actions"));
    EACH (action, actions) {
        if (words.count < 2 || !text_starts(words.items[1], json_text(action, "action")))
            continue;
        const bool is_of_kernel = deny[strlen("deny")] == '(';
        const char *word = words.count > 2 ? words.items[2] : "", *path = strstr(deny, " /");
        const int named = operation_find(json_text(action, "op"));
        Attempt attempt = {named < 0 ? OP_BASH : (Op)named, word,
                           policy_is_macos(reader->policy) ? "EPERM" : json_text(action, "error"),
                           .sign = action};
        if (attempt.op == OP_PROXY && (is_of_kernel || *word == '/'))
            attempt.op = *word == '/' ? OP_UNIX : OP_CONNECT;
        if (attempt.op == OP_BIND && *word == '/')
            attempt.op = OP_UNIX;
        if (path && (operations[attempt.op].target == TARGET_PATH)) {
            const char *remark = strstr(path, " (");
            attempt.target =
                resolve(reader, text_slice(path + 1, remark ? (size_t)(remark - path - 1)
                                                            : strlen(path + 1)));
        } else if (operations[attempt.op].target == TARGET_PATH) {
            return true;
        } else if (attempt.op == OP_CONNECT || attempt.op == OP_BIND) {
            const char *port = strrchr(word, ':');
            attempt.target = line_endpoint(word) ? line_endpoint(word)
                             : text_starts(word, "remote:")
                                 ? "*"
                                 : text_format("localhost%s", port ? port : "");
        } else if (attempt.op == OP_PROXY) {
            attempt.target = line_address(deny) ? line_address(deny) : word;
            attempt.error = NULL;
            reader->sandbox_names_hosts = true;
        }
        if (!json_lists_pattern_for(json_at(reader->known, "violations.harmless"), attempt.target))
            add(reader, attempt);
        return true;
    }
    return false;
}

static Strings paths_around(const Message *message)
{
    EACH (line, message->around) {
        const Strings paths = line_paths(line, false);
        if (paths.count && !find_phrase(message->reader->known, "unrelatedLines", text_lower(line)))
            return paths;
    }
    return (Strings){0};
}

static const char *first_around(const Message *message, const char *(*find)(const char *line))
{
    const char *found = find(message->line);
    EACH (line, message->around)
        if (!found && !find_phrase(message->reader->known, "unrelatedLines", text_lower(line)))
            found = find(line);
    return found;
}

static const char *find_host(const Message *message, const char *phrase)
{
    const char *pool = strstr(message->line, "host='");
    const char *after = strstr(message->lower, phrase);
    const char *host = pool ? line_host(pool) : line_address(message->line);
    if (!host && after)
        host = line_host(message->line + (after - message->lower) + strlen(phrase));
    host = host ? host : first_around(message, line_address);
    return host ? host : line_address(message->reader->command);
}

static const char *endpoint_with_port(const char *line)
{
    const char *endpoint = line_endpoint(line);
    return endpoint && host_parse(endpoint).port ? endpoint : NULL;
}

/* Empty if the message does not name it. */
static const char *find_target(const Message *message, const json_t *sign, Op op,
                               const char *phrase)
{
    const char *found = NULL;
    if (json_flag(sign, "namesNoTarget"))
        return "";
    if (op == OP_PROXY || op == OP_DNS) {
        found = find_host(message, phrase);
        found = found && op == OP_DNS ? host_parse(found).name : found;
    } else if (op == OP_CONNECT || op == OP_BIND) {
        found = first_around(message, endpoint_with_port);
        found = found ? found : first_around(message, line_endpoint);
        found = found ? found : line_endpoint(message->reader->command);
    } else if (op == OP_MACH) {
        found = json_text(sign, "target") ? NULL : first_around(message, line_service);
    } else if (operations[op].target == TARGET_PATH) {
        const Strings paths = line_paths(text_replace(message->line, "unix://", " "), true);
        EACH (path, paths)
            if (op != OP_UNIX || strchr(path, '/'))
                found = resolve(message->reader, path);
        if (json_text(sign, "target"))
            return resolve(message->reader, json_text(sign, "target"));
    }
    found = found ? found : json_text(sign, "target");
    return found ? found : "";
}

/* The phrase by which it fits, or NULL. */
static const char *fits(const Message *message, const json_t *sign, bool looks_around)
{
    const MessageReader *reader = message->reader;
    const json_t *errors = json_object_get(sign, "errors");
    if (!platform_release_matches(reader->policy->settings->platform_release, sign) ||
        (errors && !(message->error && json_lists(errors, message->error))))
        return NULL;
    const char *phrase = find_phrase(sign, errors ? "words" : "phrases", message->lower);
    if (!phrase && errors && looks_around)
        phrase = find_phrase(sign, "words", message->context);
    if (!phrase)
        return NULL;
    const char *all =
        text_format("%s\n%s\n%s", message->lower, message->context, text_lower(reader->command));
    return !find_phrase(sign, "unless", all) &&
                   (!json_object_get(sign, "near") || find_phrase(sign, "near", all))
               ? phrase
               : NULL;
}

static bool is_unrelated(const Message *message)
{
    const JsonItems signs = records(message->reader, "signs");
    EACH (sign, signs)
        if (json_flag(sign, "isUnrelated") && fits(message, sign, false))
            return true;
    return false;
}

static bool take_sign(const Message *message, bool looks_around)
{
    const JsonItems signs = records(message->reader, "signs");
    EACH (sign, signs) {
        const char *phrase = fits(message, sign, looks_around);
        if (!phrase)
            continue;
        const int op = operation_find(json_text(sign, "op"));
        Attempt attempt = {op < 0 ? OP_BASH : (Op)op, .sign = sign};
        attempt.target = find_target(message, sign, attempt.op, phrase);
        attempt.error = json_text(sign, "error") ? json_text(sign, "error") : message->error;
        /* To listen on a path, or to connect to one, is to use a Unix socket. */
        const char *socket =
            attempt.op == OP_BIND || attempt.op == OP_CONNECT
                ? find_target(message, json_flag(sign, "namesNoTarget") ? sign : NULL, OP_UNIX,
                              phrase)
                : "";
        if (*socket && !line_endpoint(message->line) && !line_address(message->line)) {
            attempt.op = OP_UNIX;
            attempt.target = socket;
        }
        if (!json_flag(sign, "isUnrelated"))
            add(message->reader, attempt);
        return true;
    }
    return false;
}

/* Negative if none of the words for an operation stands in `text`. */
static int find_operation(const Message *message, const char *text, Strings paths)
{
    EACH (path, paths)
        text = text_replace(text, path, "");
    text = text_replace(text_lower(text), message->error_phrase, "");
    const JsonItems all = records(message->reader, "operations");
    EACH (record, all)
        if (find_phrase(record, "words", text))
            return operation_find(json_text(record, "op"));
    return -1;
}

/* And not a folder, as far as its name or the words around it tell. */
static bool is_file(const Message *message, const char *path, Strings paths)
{
    const char *text = text_format("%s\n%s", message->line, message->around.items[0]);
    EACH (named, paths)
        text = text_replace(text, named, "");
    return strchr(path_name(path) + 1, '.') ||
           find_phrase(message->reader->known, "wordsForFiles", text_lower(text));
}

static void take_paths(const Message *message, Strings paths, bool are_on_line)
{
    MessageReader *reader = message->reader;
    int op = find_operation(message, message->line, paths);
    /* A traceback shows the call above its error. */
    const size_t call = strchr(message->around.items[0], '^') ? 2 : 0;
    for (size_t i = 0; op < 0 && i < message->around.count; i++)
        if (!are_on_line || i == call)
            op = find_operation(message, message->around.items[i], paths);
    const char *last = paths.items[paths.count - 1];
    const char *target = reader->tar_folder && text_starts(message->line, "tar: ")
                             ? path_join(reader->tar_folder, last)
                             : resolve(reader, last);
    const char *source = paths.count > 1 ? resolve(reader, paths.items[0]) : NULL;
    const bool must_write = text_equals(message->error, "EROFS");
    const bool is_guess = op < 0 && !must_write;
    if (op < 0 || (must_write && !operations[op].writes))
        op = is_file(message, target, paths) ? OP_CREATE : OP_MKDIR;
    if (source &&
        json_lists_pattern_for(json_object_get(reader->known, "privateOnMacos"), source) &&
        policy_is_macos(reader->policy))
        return;
    if (source)
        add(reader,
            (Attempt){op == OP_RENAME ? OP_RENAME : OP_READ, source, .error = message->error});
    add(reader,
        (Attempt){(Op)op, target, message->error, .source = source, .op_is_guess = is_guess});
}

/* Apple's programs name a file and its folder, and no path. */
static bool take_file_in_folder(const Message *message)
{
    const char *between = strstr(message->line, " in the folder ");
    if (!between || !text_equals(message->error, "EPERM"))
        return false;
    const Strings file = line_paths(text_slice(message->line, (size_t)(between - message->line)),
                                    true),
                  folder = line_paths(between, true);
    if (!file.count || !folder.count)
        return false;
    const char *known =
        json_text(json_object_get(message->reader->known, "folders"), folder.items[0]);
    const char *path =
        text_format("%s/%s", known ? known : folder.items[0], file.items[file.count - 1]);
    take_paths(message, (Strings){&path, 1, NULL}, true);
    return true;
}

static void take_excerpt(MessageReader *reader, const Excerpt *excerpt)
{
    const char *line = excerpt->lines[EXCERPT_CONTEXT];
    Message message = {reader, line, .lower = text_lower(line)};
    for (size_t distance = 1; distance <= EXCERPT_CONTEXT; distance++) {
        LIST_ADD(message.around, excerpt->lines[EXCERPT_CONTEXT - distance]);
        LIST_ADD(message.around, excerpt->lines[EXCERPT_CONTEXT + distance]);
    }
    message.context = text_lower(text_join(message.around, "\n"));
    const JsonItems errors = records(reader, "errors");
    EACH (record, errors)
        if (!message.error &&
            (message.error_phrase = find_phrase(record, "phrases", message.lower)))
            message.error = json_text(record, "error");
    if (is_unrelated(&message) || take_violation(&message) || take_sign(&message, false) ||
        !message.error || take_file_in_folder(&message))
        return;
    const Strings named = line_paths(line, true), rooted = line_paths(line, false);
    const bool has_path = named.count && (rooted.count || strpbrk(named.items[0], "./"));
    if (!has_path && take_sign(&message, true))
        return;
    const Strings near = has_path ? named : paths_around(&message);
    if (near.count || named.count)
        take_paths(&message, near.count ? near : named, has_path || !near.count);
}

/* A command often starts with `cd`, and its messages then name files from there. */
static void read_command(MessageReader *reader)
{
    const CommandLine line = shell_parse(reader->command);
    EACH (part, line.parts) {
        if (part.words.count == 2 && text_equals(part.words.items[0], "cd") && !reader->program)
            reader->folder = resolve(reader, part.words.items[1]);
        else if (part.words.count && !reader->program)
            reader->program = path_name(part.words.items[0]);
        for (size_t i = 1; i + 1 < part.words.count; i++)
            if (text_equals(part.words.items[0], "tar") && text_equals(part.words.items[i], "-C"))
                reader->tar_folder = resolve(reader, part.words.items[i + 1]);
    }
}

Attempts messages_read(Excerpts excerpts, const char *command, const char *folder,
                       const Policy *policy)
{
    MessageReader reader = {bundle_data("messages.json"), policy, command, .folder = folder};
    if (excerpts.count)
        read_command(&reader);
    EACH (excerpt, excerpts)
        take_excerpt(&reader, &excerpt);
    Attempts attempts = {0};
    EACH (attempt, reader.attempts)
        if (attempt.op != OP_PROXY || !reader.sandbox_names_hosts ||
            json_text(attempt.sign, "action"))
            LIST_ADD(attempts, attempt);
    return attempts;
}

bool messages_tell_of_denial(Excerpts excerpts)
{
    const JsonItems errors = json_items(json_object_get(bundle_data("messages.json"), "errors"));
    EACH (excerpt, excerpts)
        EACH (record, errors)
            if (!json_flag(record, "isCommon") &&
                find_phrase(record, "phrases", text_lower(excerpt.lines[EXCERPT_CONTEXT])))
                return true;
    return false;
}
