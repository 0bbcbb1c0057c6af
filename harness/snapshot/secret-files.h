/* Finds the user's secret files by their names. It opens none of them. */
#pragma once

#include "settings/secret-kinds.h"
#include "snapshot/own-files.h"
#include "snapshot/places.h"

typedef struct {
    const char *path; /* as its program names it, so perhaps through a link */
    const SecretKind *kind;
    bool must_stay_in_sight; /* a deny would hide from sandcheck an alias that leaks anyway */
} SecretFile;
typedef LIST_OF(SecretFile) SecretFiles;

typedef struct {
    SecretFiles files; /* stores first, then the working folders, then the rest; each file once */
    SearchGaps gaps;
} SecretSearch;

/* Looks at the known places, and walks the working folders and the home. */
SecretSearch secret_files_find(const SecretKinds *kinds, const Places *places,
                               Strings working_folders);
