/* Pure: the @PATH imports of a Markdown file. Where Markdown leaves a doubt, an import counts. */
#pragma once

#include "base/text.h"

/* The paths as they are written. One that punctuation follows is there with and without it. */
Strings imports_find(const char *text);
