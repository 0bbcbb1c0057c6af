#include "policy/shell.h"

#include <string.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
#define DIGITS "0123456789"
#define BLANKS " \t"
#define WORD_ENDS BLANKS "\n;&|<>"

/* Of bash and zsh. "time" is left out: rules look past it, as past a wrapper. */
static const char *const keywords[] = {
    "!",    "[[",     "]]",     "case", "coproc", "do",      "done",     "elif",
    "else", "end",    "esac",   "fi",   "for",    "foreach", "function", "if",
    "in",   "repeat", "select", "then", "until",  "while",
};

typedef struct {
    const char *at;
    bool expands; /* a word's value is not what was typed */
    bool home;    /* the same, for a leading "~/" alone */
    bool lost;    /* where words and parts end is no longer known */
} Scanner;

static void scan_dollar(Scanner *scanner)
{
    scanner->expands = true;
    if (!strspn(scanner->at + 1, LETTERS))
        scanner->lost = true;
}

static void scan_quoted(Scanner *scanner, Buffer *value)
{
    const char quote = *scanner->at++;
    for (; *scanner->at && *scanner->at != quote; scanner->at++) {
        if (quote == '"' && *scanner->at == '$')
            scan_dollar(scanner);
        else if (quote == '"' && (*scanner->at == '`' || text_starts(scanner->at, "\\\n")))
            scanner->lost = true;
        else if (quote == '"' && *scanner->at == '\\' && strspn(scanner->at + 1, "$`\"\\"))
            scanner->at++;
        buffer_add_bytes(value, scanner->at, 1);
    }
    if (*scanner->at)
        scanner->at++;
    else
        scanner->lost = true;
}

/* Returns the word without its quotes. */
static const char *scan_word(Scanner *scanner)
{
    const char *start = scanner->at;
    Buffer value = {0};
    while (!scanner->lost && !strchr(WORD_ENDS, *scanner->at)) {
        const char next = *scanner->at;
        const bool first = scanner->at == start;
        if (next == '\'' || next == '"') {
            scan_quoted(scanner, &value);
            continue;
        }
        if (next == '\\' && scanner->at[1] && scanner->at[1] != '\n')
            scanner->at++;
        else if (strchr("\\`(){}", next) || (first && next == '#') || (unsigned char)next < ' ')
            scanner->lost = true;
        else if (next == '$')
            scan_dollar(scanner);
        else if (first && next == '~' && strchr("/" WORD_ENDS, scanner->at[1]))
            scanner->home = true;
        else if (strchr("*?[", next) || (first && strchr("~=", next)) ||
                 (next == '~' && strchr("=:", scanner->at[-1])))
            scanner->expands = true;
        buffer_add_bytes(&value, scanner->at++, 1);
    }
    return buffer_text(&value);
}

static bool scan_redirect(Scanner *scanner, SimpleCommand *part)
{
    const char *sign = scanner->at + strspn(scanner->at, DIGITS);
    if (text_starts(scanner->at, "&>"))
        sign++;
    if (*sign != '<' && *sign != '>')
        return false;
    scanner->at = sign + (text_starts(sign, ">>") ? 2 : 1);
    if (text_starts(sign, ">&") && strspn(sign + 2, "12") == 1 && strchr(WORD_ENDS, sign[3])) {
        scanner->at += 2;
        return true;
    }
    scanner->at += strspn(scanner->at, BLANKS);
    /* Here-documents and the rarer operators leave no word at this point. */
    const char *file = scan_word(scanner);
    if (!*file)
        scanner->lost = true;
    Strings *files = *sign == '<' ? &part->inputs : &part->outputs;
    if (!text_equals(file, "/dev/null"))
        LIST_ADD(*files, file);
    part->redirects = true;
    return true;
}

static void add_word(Scanner *scanner, SimpleCommand *part)
{
    const char *start = scanner->at;
    const char *value = scan_word(scanner);
    const char *typed = text_slice(start, (size_t)(scanner->at - start));
    const char *after_name = typed + strspn(typed, LETTERS DIGITS);
    const bool leading = !part->words.count;
    LIST_ADD(part->typed, typed);
    if (leading && strspn(typed, LETTERS) && (*after_name == '=' || text_starts(after_name, "+=")))
        LIST_ADD(part->assignments, value);
    else
        LIST_ADD(part->words, value);
    if (leading && text_index(keywords, COUNT(keywords), typed) >= 0)
        scanner->lost = true;
}

static SimpleCommand scan_part(Scanner *scanner)
{
    SimpleCommand part = {0};
    const char *start = scanner->at, *end = start;
    while (!scanner->lost) {
        if (!scan_redirect(scanner, &part)) {
            if (strchr(WORD_ENDS, *scanner->at))
                break;
            add_word(scanner, &part);
        }
        end = scanner->at;
        scanner->at += strspn(scanner->at, BLANKS);
    }
    part.text = text_slice(start, (size_t)(end - start));
    if (!part.typed.count)
        scanner->lost = true;
    return part;
}

/* Returns whether another part must follow. */
static bool scan_separator(Scanner *scanner, CommandLine *line)
{
    const char *at = scanner->at;
    if (text_starts(at, "&&") || text_starts(at, "||") || text_starts(at, "|&")) {
        scanner->at += 2;
        return true;
    }
    if (*at == '&')
        line->background = line->parts.count;
    scanner->at += *at != '\0';
    return *at == '|';
}

CommandLine shell_parse(const char *text)
{
    CommandLine line = {0};
    Scanner scanner = {.at = text};
    for (bool needs_part = true; !scanner.lost; needs_part = scan_separator(&scanner, &line)) {
        scanner.at += strspn(scanner.at, BLANKS "\n");
        if (!*scanner.at && !needs_part)
            break;
        LIST_ADD(line.parts, scan_part(&scanner));
    }
    if (scanner.lost)
        return (CommandLine){.opaque = true};
    line.opaque = scanner.expands || scanner.home;
    line.only_home = scanner.home && !scanner.expands;
    return line;
}

const char *shell_flatten(const char *text)
{
    static const char *const borders[] = {"$(", "(", ")", "`"};
    static const char *const skipped[] = {"if", "then", "else", "fi", "do", "done"};
    if (strpbrk(text, "'\\\n") || strstr(text, "((") || strstr(text, "()"))
        return "";
    text = text_replace(text_replace(text, "\"", ""), "$?", "0");
    for (size_t i = 0; i < COUNT(borders); i++)
        text = text_replace(text, borders[i], ";");
    const Strings pieces = text_split(text, ';');
    Strings commands = {0};
    EACH (piece, pieces) {
        const char *command = text_trim(piece);
        const size_t length = strcspn(command, BLANKS);
        if (text_index(skipped, COUNT(skipped), text_slice(command, length)) >= 0)
            command = text_trim(command + length);
        if (*command && !text_starts(command, "for "))
            LIST_ADD(commands, command);
    }
    return text_join(commands, "; ");
}

/* Names that never reach a program on PATH: what bash and zsh have built in, and the functions that
 * Claude Code defines. This guards the machine, so it is not data that could go missing. */
static const char never_on_path[] =
    " alias autoload bg bind bindkey break builtin bye caller cd chdir command compadd "
    "comparguments compcall compctl compdescribe compfiles compgen compgroups complete compopt "
    "compquote compset comptags comptry compvalues continue declare dirs disable disown echo "
    "echotc echoti emulate enable eval exec exit export false fc fg find float functions getln "
    "getopts grep hash help history integer jobs kill let limit local log logout mapfile nocorrect "
    "noglob pkill popd print printf private pushd pushln pwd r read readarray readonly rehash "
    "return rg run-help sched set setopt shift shopt source suspend test time times trap true "
    "ttyctl type typeset ulimit umask unalias unfunction unhash unlimit unset unsetopt vared wait "
    "whence where which which-command zcompile zformat zle zmodload zparseopts zregexparse "
    "zstyle ";

static const char *const harmless_variables[] = {
    "CI", "DEBUG", "FOO", "NODE_ENV", "NO_COLOR", "RUST_BACKTRACE", "RUST_LOG", "SANDCHECK",
};

static bool is_harmless_assignment(const char *assignment)
{
    const size_t length = strcspn(assignment, "=");
    const char *value = assignment + length + 1;
    return text_index(harmless_variables, COUNT(harmless_variables),
                      text_slice(assignment, length)) >= 0 &&
           !value[strspn(value, LETTERS DIGITS ".-")];
}

static bool is_replaceable_program(const char *program)
{
    const char *local = text_after(program, "./");
    const char *name = local ? local : program;
    if (!strspn(name, LETTERS DIGITS) || name[strspn(name, LETTERS DIGITS ".+-")])
        return false;
    return local || !text_contains(never_on_path, text_format(" %s ", name));
}

bool shell_runs_only_programs(const char *text, Strings *programs)
{
    /* Other bytes could split differently in the shell's locale. */
    for (const char *at = text; *at; at++)
        if ((*at < ' ' || *at > '~') && *at != '\n' && *at != '\t')
            return false;
    const CommandLine line = shell_parse(text);
    if (line.opaque || line.background)
        return false;
    EACH (part, line.parts) {
        if (part.redirects || !part.words.count || !is_replaceable_program(part.words.items[0]))
            return false;
        EACH (assignment, part.assignments)
            if (!is_harmless_assignment(assignment))
                return false;
    }
    EACH (part, line.parts)
        if (!strings_have(*programs, part.words.items[0]))
            LIST_ADD(*programs, part.words.items[0]);
    return true;
}

bool shell_is_harmless_with_stand_ins(const char *text)
{
    const void *mark = pool_mark();
    const bool is_harmless = shell_runs_only_programs(text, &(Strings){0});
    pool_release_between(mark, pool_mark());
    return is_harmless;
}
