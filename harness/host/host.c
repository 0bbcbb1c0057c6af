#include "host/host.h"

#include <fnmatch.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/bundle.h"
#include "base/files.h"
#include "base/process.h"
#include "base/redact.h"

enum { LONGEST_QUOTE = 400 };

const char *const health_names[HEALTH_UNTESTED + 1] = {"ok", "warning", "fault", "untested"};

Diagnosis diagnoses_join_faults(Diagnoses diagnoses)
{
    Strings messages = {0}, fixes = {0};
    EACH (diagnosis, diagnoses) {
        if (diagnosis.health != HEALTH_FAULT)
            continue;
        LIST_ADD(messages, diagnosis.message);
        if (!strings_have(fixes, diagnosis.fix))
            LIST_ADD(fixes, diagnosis.fix);
    }
    return (Diagnosis){"host", messages.count ? HEALTH_FAULT : HEALTH_OK, text_join(messages, " "),
                       text_join(fixes, " ")};
}

const char *diagnosis_quote(const char *said)
{
    const char *line = text_trim(text_replace(said ? redact_text(said) : "", "\n", " "));
    return strlen(line) > LONGEST_QUOTE ? text_format("%.*s...", LONGEST_QUOTE, line) : line;
}

const char *install_advice(Strings packages)
{
    static const char *const managers[][2] = {{"apt-get", "install"},
                                              {"dnf", "install"},
                                              {"pacman", "-S"},
                                              {"zypper", "install"},
                                              {"apk", "add"}};
    /* A container's root often has no sudo. */
    const char *sudo = getuid() == 0 ? "" : "sudo ";
    for (size_t i = 0; i < COUNT(managers); i++)
        if (file_find_program(managers[i][0], "/usr/bin:/bin:/usr/sbin:/sbin"))
            return text_format("Run `%s%s %s %s`.", sudo, managers[i][0], managers[i][1],
                               text_join(packages, " "));
    return text_format("Install %s with your package manager.", text_join(packages, " and "));
}

const char *install_advice_for(const char *package)
{
    Strings packages = {0};
    LIST_ADD(packages, package);
    return install_advice(packages);
}

/* What Linux says about itself in /proc. */

enum { LARGEST_PROC_FILE = 64 * 1024 };

/* The file's text, trimmed, or "" if it cannot be read. */
static const char *kernel_read(const char *path)
{
    Buffer content;
    return file_read(path, LARGEST_PROC_FILE, &content) ? text_trim(buffer_text(&content)) : "";
}

static bool kernel_sysctl_is(const char *name, const char *value)
{
    const char *path = text_format("/proc/sys/%s", text_replace(name, ".", "/"));
    return text_equals(kernel_read(path), value);
}

/* Trying a program on this machine, outside any lab. */

enum { PATIENCE_SECONDS = 10 };

/* Runs `program` with `arguments`, which are separated by commas, and an empty environment. NULL
 * if it succeeded, and otherwise what it said. */
static const char *attempt_failure(const char *program, const char *arguments)
{
    Strings argv = {0}, words = text_split(arguments, ',');
    LIST_ADD(argv, program);
    EACH (word, words)
        LIST_ADD(argv, word);
    const Process *process = process_run_alone(argv, (Strings){0}, PATIENCE_SECONDS);
    if (process->timed_out)
        return "it did not finish";
    if (process->status == 0)
        return NULL;
    const char *said = diagnosis_quote(buffer_text(&process->errors));
    return *said ? said : text_format("it ended with status %d", process->status);
}

#define CURRENT_PROFILE "/proc/self/attr/current"
/* The Debian package's profile has this name, and the one that we advise begins with it. */
#define OWN_PROFILE "sandcheck"

bool apparmor_restricts(void)
{
    return kernel_sysctl_is(APPARMOR_SWITCH, "1");
}

static bool has_own_profile(void)
{
    return text_starts(kernel_read(CURRENT_PROFILE), OWN_PROFILE);
}

bool apparmor_lends_profile(const char *bwrap)
{
    if (!apparmor_restricts() || !has_own_profile())
        return false;
    const char *program = bwrap ? bwrap : file_find_program("bwrap", getenv("PATH"));
    return program && !attempt_failure(program, "--unshare-user,--ro-bind,/,/,/bin/grep,-q,"
                                                "^" OWN_PROFILE "," CURRENT_PROFILE);
}

/* A profile names its program by a pattern. */
static const char *as_pattern(const char *path)
{
    Buffer pattern = {0};
    for (const char *next = path; *next; next++) {
        buffer_add(&pattern, strchr("\\\"*?[]{}", *next) ? "\\" : "");
        buffer_add_bytes(&pattern, next, 1);
    }
    return buffer_text(&pattern);
}

static const char *profile_command(const char *name, const char *program)
{
    const char *real = file_real_path(program);
    const char *profile =
        text_format("abi <abi/4.0>, profile %s \"%s\" flags=(unconfined) { userns, }", name,
                    as_pattern(real ? real : program));
    return text_format("`echo %s | sudo tee /etc/apparmor.d/%s && "
                       "sudo apparmor_parser -r /etc/apparmor.d/%s`",
                       text_shell_quote(profile), name, name);
}

/* Ubuntu's own profile for bubblewrap is no remedy: it takes namespaces away from bubblewrap's
 * children, and the seccomp helper is one that needs them. */
const char *apparmor_bwrap_advice(const char *bwrap)
{
    return text_format("Give bubblewrap a profile: %s.", profile_command("bwrap", bwrap));
}

const char *apparmor_lab_advice(void)
{
    if (!apparmor_restricts() || has_own_profile())
        return NULL;
    return text_format("AppArmor keeps user namespaces from sandcheck. Give it a profile: %s.",
                       profile_command(OWN_PROFILE "-local", bundle_path("sandcheck")));
}

/* Whether bubblewrap gets from Linux what the sandbox needs, and if not, what withholds it. */

#define ISOLATE "--unshare-user,--unshare-pid,--unshare-net,--ro-bind,/,/,--dev,/dev,"
#define NO_OP "/bin/sh,-c,:"
#define NAMESPACES "namespaces"
#define PROC "proc"

enum { SETFCAP_BIT = 31 };

/* A hexadecimal field of /proc/self/status. */
static unsigned long long status_field(const char *name, unsigned long long if_absent)
{
    const char *field = strstr(kernel_read("/proc/self/status"), text_format("\n%s:", name));
    return field ? strtoull(strchr(field, ':') + 1, NULL, 16) : if_absent;
}

static Diagnosis refusal(const char *cause, const char *fix)
{
    return (Diagnosis){NAMESPACES, HEALTH_FAULT, cause, fix};
}

static Diagnosis apparmor_refusal(const char *bwrap)
{
    return refusal("AppArmor keeps user namespaces from bubblewrap: " APPARMOR_SWITCH " is 1",
                   apparmor_bwrap_advice(bwrap));
}

/* The order is that in which the kernel asks. */
static Diagnosis explain_refusal(const char *bwrap)
{
    static const char *const switches[][2] = {
        {"kernel.unprivileged_userns_clone", "1"}, {"user.max_user_namespaces", "15000"},
        {"user.max_mnt_namespaces", "15000"},      {"user.max_pid_namespaces", "15000"},
        {"user.max_net_namespaces", "15000"},
    };
    if (machine_host_is_in_sandbox())
        return refusal("This is already inside a sandbox, which refuses a second one",
                       "Run this in an ordinary terminal, or set "
                       "sandbox.allowNestedUserNamespaces to true for the outer sandbox.");
    for (size_t i = 0; i < COUNT(switches); i++)
        if (kernel_sysctl_is(switches[i][0], "0"))
            return refusal(text_format("Namespaces are switched off: %s is 0", switches[i][0]),
                           text_format("Run `sudo sysctl -w %s=%s`, and put that setting in "
                                       "/etc/sysctl.d/60-namespaces.conf to keep it.",
                                       switches[i][0], switches[i][1]));
    if (getuid() == 0 && !(status_field("CapBnd", ~0ULL) >> SETFCAP_BIT & 1))
        return refusal("Root needs CAP_SETFCAP to enter a user namespace, and lacks it here",
                       "Run as an ordinary user, or start the container with `--cap-add SETFCAP`.");
    if (status_field("Seccomp", 0))
        return refusal(
            "A seccomp filter is in force, as in a container, and namespaces are refused",
            "Start the container with a seccomp profile that allows user namespaces, or "
            "with `--security-opt seccomp=unconfined --security-opt "
            "apparmor=unconfined`.");
    if (apparmor_restricts())
        return apparmor_refusal(bwrap);
    return refusal("bubblewrap cannot create its namespaces, and no known switch is the cause",
                   "Leave any chroot or container, or look at `sysctl user` and `sudo dmesg` for "
                   "a limit or a security module that refuses them.");
}

static Diagnosis examine_proc(const char *bwrap, bool reuses_proc)
{
    const char *failure = attempt_failure(bwrap, ISOLATE "--proc,/proc," NO_OP);
    if (!failure)
        return (Diagnosis){PROC, HEALTH_OK, "A new /proc can be mounted.", NULL};
    if (reuses_proc)
        return (Diagnosis){PROC, HEALTH_WARNING,
                           "A new /proc cannot be mounted. With enableWeakerNestedSandbox, which "
                           "your settings have, commands see this one and its other processes.",
                           NULL};
    return (Diagnosis){
        PROC, HEALTH_FAULT,
        text_format("A new /proc cannot be mounted, as in an unprivileged container (%s).",
                    failure),
        "Set sandbox.enableWeakerNestedSandbox to true, which lets commands see the container's "
        "other processes, or start the container with `--security-opt systempaths=unconfined`."};
}

/* `bwrap` is NULL if there is none that works. `reuses_proc`: enableWeakerNestedSandbox is set. */
static void namespaces_examine(Diagnoses *diagnoses, const char *bwrap, bool reuses_proc)
{
    Diagnosis namespaces = {NAMESPACES, HEALTH_UNTESTED, "Trying them needs bubblewrap.", NULL};
    const char *failure = bwrap ? attempt_failure(bwrap, ISOLATE NO_OP) : NULL;
    if (failure) {
        namespaces = explain_refusal(bwrap);
        namespaces.message = text_format("%s (%s).", namespaces.message, failure);
    } else if (bwrap && apparmor_lends_profile(bwrap)) {
        namespaces = apparmor_refusal(bwrap);
        namespaces.message =
            text_format("%s. It works only when sandcheck starts it.", namespaces.message);
    } else if (bwrap) {
        namespaces =
            (Diagnosis){NAMESPACES, HEALTH_OK,
                        "bubblewrap creates user, mount, PID and network namespaces.", NULL};
    }
    LIST_ADD(*diagnoses, namespaces);
    LIST_ADD(*diagnoses,
             namespaces.health == HEALTH_OK
                 ? examine_proc(bwrap, reuses_proc)
                 : (Diagnosis){PROC, HEALTH_UNTESTED, "Mounting one needs namespaces.", NULL});
}

#define SEATBELT "/usr/bin/sandbox-exec"
#define NO_WINDOWS_SANDBOX "Native Windows has no sandbox."

static Diagnosis examine_platform(void)
{
    struct utsname system;
    uname(&system);
    /* Cygwin, MSYS2 and Git Bash. */
    if (text_contains(system.sysname, "_NT-"))
        return (Diagnosis){"platform", HEALTH_FAULT, NO_WINDOWS_SANDBOX,
                           "Run `wsl --install`, and use Claude Code inside WSL2."};
    /* WSL1 has no Linux kernel, and makes up a release such as 4.4.0-19041-Microsoft. */
    if (text_ends(system.release, "-Microsoft"))
        return (Diagnosis){
            "platform", HEALTH_FAULT, "This is WSL1, which has no sandbox.",
            text_format("In PowerShell, run `wsl --set-version %s 2`.",
                        getenv("WSL_DISTRO_NAME") ? getenv("WSL_DISTRO_NAME") : "DISTRIBUTION")};
    static const char *const titles[PLATFORM_COUNT] = {"Linux", "macOS", "WSL2"};
    return (Diagnosis){"platform", HEALTH_OK,
                       text_format("%s on %s, kernel %s.", titles[machine_host_platform()],
                                   system.machine, system.release),
                       NULL};
}

/* Returns its path, if it runs. Claude Code looks on PATH alone. */
static const char *examine_program(Diagnoses *diagnoses, const char *package, const char *name,
                                   const char *version_option)
{
    const char *found = file_find_program(name, getenv("PATH"));
    const char *path = found ? file_real_path(found) : NULL;
    const char *failure = path ? attempt_failure(path, version_option) : NULL;
    Diagnosis diagnosis = {package, HEALTH_FAULT, NULL, NULL};
    if (!path)
        diagnosis.message = text_equals(package, name)
                                ? text_format("%s is not on PATH.", name)
                                : text_format("%s (%s) is not on PATH.", package, name);
    else if (failure)
        diagnosis.message = text_format("%s at %s does not run (%s).", package, found, failure);
    else
        diagnosis = (Diagnosis){package, HEALTH_OK, text_format("%s runs.", found), NULL};
    LIST_ADD(*diagnoses, diagnosis);
    return failure ? NULL : path;
}

/* Returns the path of bubblewrap, if it runs. One command installs all that is missing. */
static const char *examine_programs(Diagnoses *diagnoses)
{
    Diagnoses programs = {0};
    const char *bwrap = examine_program(&programs, "bubblewrap", "bwrap", "--version");
    examine_program(&programs, "socat", "socat", "-V");
    Strings missing = {0};
    EACH (program, programs)
        if (program.health == HEALTH_FAULT)
            LIST_ADD(missing, program.subject);
    EACH (program, programs) {
        program.fix = program.health == HEALTH_FAULT ? install_advice(missing) : NULL;
        LIST_ADD(*diagnoses, program);
    }
    return bwrap;
}

static Diagnosis examine_seatbelt(void)
{
    const char *failure = attempt_failure(SEATBELT, "-p,(version 1)(allow default),/usr/bin/true");
    if (!failure)
        return (Diagnosis){"sandbox-exec", HEALTH_OK, "Seatbelt applies a profile.", NULL};
    return (Diagnosis){"sandbox-exec", HEALTH_FAULT,
                       text_format("sandbox-exec cannot apply a profile (%s).", failure),
                       access(SEATBELT, X_OK) == 0
                           ? "Seatbelt does not nest: run this in an ordinary terminal."
                           : SEATBELT " is part of macOS: reinstall the system."};
}

Diagnoses host_examine(const Settings *settings)
{
    Diagnoses diagnoses = {0};
    LIST_ADD(diagnoses, examine_platform());
    if (diagnoses.items[0].health == HEALTH_FAULT)
        return diagnoses;
    if (machine_host_platform() == PLATFORM_MACOS) {
        LIST_ADD(diagnoses, examine_seatbelt());
    } else {
        const char *bwrap = examine_programs(&diagnoses);
        namespaces_examine(
            &diagnoses, bwrap,
            settings_switch(settings, KEY_ENABLE_WEAKER_NESTED_SANDBOX, AS_WRITTEN) != NULL);
    }
    if (machine_host_is_in_sandbox())
        LIST_ADD(
            diagnoses,
            (Diagnosis){
                "nesting", HEALTH_WARNING,
                "This runs inside another sandbox, which may hide your real files "
                "and settings.",
                "Type `!sandcheck doctor` in Claude Code, or run it in an ordinary terminal."});
    if (getuid() == 0)
        LIST_ADD(diagnoses,
                 (Diagnosis){"user", HEALTH_WARNING,
                             "You are root: file permissions stop no command, and Claude Code "
                             "refuses bypassPermissions mode.",
                             "Run sandcheck as the user who runs Claude Code."});
    return diagnoses;
}

Diagnosis host_examine_claude_path(const char *program)
{
    const char *real = program ? file_real_path(program) : NULL;
    if (!real || machine_host_platform() != PLATFORM_WSL2 || fnmatch("/mnt/[a-z]/*", real, 0) != 0)
        return (Diagnosis){"claude", HEALTH_OK, NULL, NULL};
    return (Diagnosis){
        "claude", HEALTH_FAULT,
        text_format("%s is the Claude Code of Windows. " NO_WINDOWS_SANDBOX, real),
        "Install Claude Code inside this distribution, ahead of the Windows folders on PATH."};
}
