/* Tables of functions from libraries that are opened at run time. */
#ifndef TDI_DEVICE_SYMBOLS_H
#define TDI_DEVICE_SYMBOLS_H

#include "base/status.h"

#include <dlfcn.h>
#include <string.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator cannot be put in parentheses. */
#define TDI_FUNCTION_POINTER(name, parameters, ...) int(*name) parameters;

typedef struct tdi_symbol {
    const char *name; /* NULL ends a list */
    size_t offset;    /* of its pointer in the table */
} tdi_symbol;

static inline td_status tdi_find_symbols(void *library, const tdi_symbol *symbols, void *table)
{
    for (const tdi_symbol *symbol = symbols; symbol->name != NULL; symbol++) {
        void *address = dlsym(library, symbol->name);
        if (address == NULL) {
            return tdi_fail(TD_NO_DEVICE, "%s", dlerror());
        }
        memcpy((char *)table + symbol->offset, (const void *)&address, sizeof address);
    }
    return TD_OK;
}

#endif
