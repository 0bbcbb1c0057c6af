/* What we know of a path or variable on the user's machine, and what opening it would cost. The
 * knowledge is in suites/: places.json, secrets.json, outside-code.json and the profiles. */
#pragma once

#include "plan/plan.h"

/* From harmless to harmful. */
typedef enum {
    PLACE_CACHE, /* a toolchain has to write it */
    PLACE_UNKNOWN,
    PLACE_SECRET,
    PLACE_CODE, /* it later runs outside the sandbox */
} PlaceKind;

typedef struct {
    PlaceKind kind; /* of a secret that is code too: the one that the operation puts at risk */
    const char
        *cost; /* a sentence; NULL if it is known to be harmless, and so may be opened unasked */
    bool can_be_agreed; /* with a cost: --allow-path opens it. Never a secret, or what a rule names
                         */

    /* Each of these holds the path, or is it. Only `shared_folder` is never NULL for a path. */
    const char *cache, *toolchain, *git_folder;
    const char *shared_folder; /* the deepest that many programs use */
    bool is_among_caches;      /* in `shared_folder` each program keeps one folder */
} Place;

typedef struct Catalogue Catalogue;

/* It searches the machine when it is first asked about a path. */
Catalogue *catalogue_create(const Snapshot *snapshot, const Policy *policy, const Layout *layout);
/* For letting every command do `op` to `subject`: a variable, or a path with no link in it. */
Place catalogue_look_up(Catalogue *catalogue, Op op, const char *subject);
/* The outermost secrets and code below `folder`, which a write grant for it should leave shut. */
Strings catalogue_dangers_below(Catalogue *catalogue, const char *folder);

/* What else looks like code there, by its name or its mode. */
Strings catalogue_code_below(const Catalogue *catalogue, const char *folder);
/* Each file or folder that is known to hold a secret. Not all of them exist. */
Strings catalogue_secret_files(Catalogue *catalogue);

/* Whether `name` matches a wildcard pattern in that list of suites/places.json. */
bool catalogue_lists(const char *list, const char *name);
/* Whether programs load or run what that variable names. */
bool catalogue_variable_names_code(const Snapshot *snapshot, const char *name, const char *value);
/* The plain name of the kind of secret that a variable holds, or NULL. */
const char *catalogue_secret_in_variable(const SecretKinds *secrets, const char *name,
                                         const char *value);
/* The secret files that `layout` takes from the user's machine. */
SecretSearch catalogue_find_secret_files(const SecretKinds *secrets, const Policy *policy,
                                         const Layout *layout);
/* Claude keeps its notes and long outputs beside its transcripts, so the Read tool only has to ask.
 * The first edit has the folder. */
const Amendment *catalogue_hide_transcripts(const Machine *machine, const char *folder);
/* The finding that a file was not opened. `why` is a clause, and `risk` a sentence. */
const Finding *catalogue_file_unread(const Machine *machine, const char *path, const char *why,
                                     const char *risk);
