#include "lab/lab-process.h"

#include <event2/event.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bundle.h"
#include "base/files.h"
#include "base/path.h"
#include "base/scratch.h"
#include "lab/limits.h"
#include "lab/private.h"
#include "lab/stage.h"
#include "plan/layout.h"
#include "policy/policy.h"

/* The plain lab: a temporary folder, for macOS and for hosts that refuse namespaces. */

/* Claude Code and git look for these in every folder above the project, and load or run what they
 * find. HEAD marks a bare repository. A stop in the lab's own root would have to be a repository,
 * which would change the policy, so the lab goes where there is nothing to find. */
static const char *const loaded_from_above[] = {
    ".git", "HEAD", ".claude", ".mcp.json", "CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"};

/* A sandbox leaves empty placeholders above its project. Only .git means something when empty. */
static bool has_effect(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    if (text_equals(path_name(path), ".git"))
        return true;
    return S_ISDIR(status.st_mode) ? folder_list(path).count || access(path, R_OK) != 0
                                   : status.st_size > 0;
}

static const char *find_loaded_from_above(const char *folder)
{
    for (;; folder = path_parent(folder)) {
        for (size_t i = 0; i < COUNT(loaded_from_above); i++)
            if (has_effect(path_join(folder, loaded_from_above[i])))
                return path_join(folder, loaded_from_above[i]);
        if (text_equals(folder, "/"))
            return NULL;
    }
}

/* A rule on the real /tmp would hold for every stand-in in a lab below it. */
static const char *find_obstacle(const void *policy, const char *folder)
{
    const bool is_root_hidden = paths_find(policy, EFFECT_HIDE, "/") != NULL;
    const PathRuleList rules = real_rules_installed(policy, path_join(folder, "sc-lab/x"));
    EACH (rule, rules)
        if (rule->pattern.base[1] && (rule->effect != EFFECT_SHOW || is_root_hidden))
            return text_format("the rule %s", entry_mention(rule->entry));
    return find_loaded_from_above(folder);
}

/* Stages the tree and returns its root. When this process exits, it ends what it started and
 * removes the folder.  */
static const char *plain_enter(const Layout *layout, const Policy *policy)
{
    const char *error;
    const char *root = scratch_create(find_obstacle, policy, &error);
    if (!root)
        child_fail("%s", error);
    child_clean_up_at_end(root);
    stage_tree(layout, root, root);
    return root;
}

typedef struct {
    Lab lab;
    LabWork work;
    const void *context;
} LabJob;

static void on_abandoned(evutil_socket_t unused, short what, void *context)
{
    (void)unused, (void)what, (void)context;
    child_fail("the lab was stopped");
}

void lab_process_detach(void)
{
    /* Out of the caller's group, so that it lives to clean up when that whole group is killed. */
    setsid();
    signal(SIGPIPE, SIG_IGN);
    umask(022);
    scratch_remove_leftovers();
    /* A lab does not show the data to the processes in it. */
    const char *error;
    if (!bundle_load(&error))
        child_fail("%s", error);
}

struct event_base *lab_process_events(void)
{
    struct event_base *events = event_base_new();
    lab_require(events, "start", "an event loop");
    event_add(event_new(events, STDOUT_FILENO, EV_READ, on_abandoned, NULL), NULL);
    event_add(evsignal_new(events, SIGTERM, on_abandoned, NULL), NULL);
    return events;
}

static void listen_on_sockets(const Lab *lab)
{
    EACH (node, lab->round->layout->nodes)
        if (node->kind == FILE_SOCKET && node->planted)
            servers_listen_unix(lab->servers, lab_path(lab, node->path));
}

static json_t *run_in_lab(const void *context)
{
    const LabJob *job = context;
    Lab lab = job->lab;
    lab_process_detach();
    if (lab.kind == LAB_PRIVATE)
        private_enter(lab.round->layout);
    else
        lab.root = plain_enter(lab.round->layout, lab.plan->policy);
    lab.events = lab_process_events();
    lab.servers = servers_start(lab.events, lab.kind == LAB_PRIVATE);
    listen_on_sockets(&lab);
    lab_fill_environment(&lab);
    return job->work(&lab, job->context);
}

LabProcess lab_process_start(LabKind kind, const Plan *plan, const Round *round, LabWork work,
                             const void *context)
{
    Lab lab = {kind, plan, round, plan->settings->machine, .root = ""};
    return child_start("a lab", run_in_lab, &(LabJob){lab, work, context});
}

json_t *lab_process_finish(LabProcess process, const char **complaint)
{
    *complaint = "the lab gave no answer";
    return child_finish(&process, complaint);
}
