/* What needs no run to be found. Each of these adds its findings to a plan, with the checks that
 * would prove them. */
#pragma once

#include "plan/planner.h"

void survey_secrets(Planner *planner);
void survey_misses_in_home(Planner *planner);
void survey_outside_code(Planner *planner);
void survey_work(Planner *planner);
/* Needs the predictions. */
void survey_settings(Planner *planner);
/* In account.c: Claude Code's own files, which hold secrets that no name tells of. */
void survey_unopened_stores(Planner *planner);
void survey_account_file(Planner *planner);
/* Denied files that reach the model through CLAUDE.md and its kin. */
void survey_instructions(Planner *planner);
/* What is open while the sandbox is off. */
void survey_secrets_without_sandbox(Planner *planner);
void survey_broad_rules(Planner *planner);
/* Each folder in which Claude Code may keep an account and its sessions. */
Strings survey_config_folders(const Planner *planner);
