// Every section of a finished capture. docs/formats.md lists their fields.
#include "capture/section.h"

const struct section sections[] = {
        {.fields = NULL},
};
