/* The files that ship beside the program: probes, suites/ and the copies that `make setup` pins. */
#pragma once

#include <jansson.h>

#include "base/text.h"

/* The absolute path of `name` in the folder of the running program. */
const char *bundle_path(const char *name);
/* Reads all data files of suites/ now. False if one is missing or damaged. */
bool bundle_load(const char **error);
/* The NAME of each of those files. */
Strings bundle_data_names(void);
/* suites/NAME, read when first asked for: parsed if it is JSON, and otherwise as a string. Every
 * caller gets the same value, so copy it before changing it. Ends the program if it is damaged. */
const json_t *bundle_data(const char *name);
/* The arrays of all files in suites/FOLDER as one, in the order of their names. */
json_t *bundle_records(const char *folder);
/* What each JSON file in suites/FOLDER holds, read now. */
json_t *bundle_folder(const char *folder);
/* A program on PATH, else the pinned copy, else NULL. */
const char *bundle_find_program(const char *name);
