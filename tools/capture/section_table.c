// Every section of a finished capture. docs/formats.md lists their fields.
#include "capture/section.h"

static void module_warning(struct codec *codec, void *module)
{
	codec_string(codec, &((struct module *)module)->warning);
}

const struct section sections[] = {
        {"WARN", SECTION_OF_MODULE, module_warning},
        {.fields = NULL},
};
