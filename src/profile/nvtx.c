/* NVTX has no library to call. A program hands the tool tables of slots, and the tool puts its own
 * functions there. The numbers and layouts are those of NVTX 3. */
#include "profile/nvtx.h"

#include "profile/span.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    NVTX_VERSION = 3,
    EXPORT_CALLBACKS = 1,
    EXPORT_VERSION = 3,
    MODULE_COUNT = 7, /* from 1 up; a tool may insist on those that Treadle never calls */
    MODULE_CORE = 1,
    MOST_SLOTS = 16,
    SLOT_PUSH = 8,
    SLOT_POP = 11,
    COLOR_ARGB = 1,
    MESSAGE_ASCII = 1,
};

typedef void (*slot)(void);

typedef struct attributes {
    uint16_t version;
    uint16_t size;
    uint32_t category;
    int32_t color_type;
    uint32_t color;
    int32_t payload_type;
    int32_t reserved;
    uint64_t payload;
    int32_t message_type;
    const char *message;
} attributes;

static slot slots[MODULE_COUNT][MOST_SLOTS];
static slot *tables[MODULE_COUNT][MOST_SLOTS + 1];
static bool is_attached;

static int get_table(int module, slot ***table, unsigned *size)
{
    static const unsigned sizes[MODULE_COUNT] = {0, 16, 9, 15, 7, 16, 7};
    if (module < MODULE_CORE || module >= MODULE_COUNT) {
        return 0;
    }
    for (unsigned i = 1; i < sizes[module]; i++) {
        tables[module][i] = &slots[module][i];
    }
    if (table != NULL) {
        *table = tables[module];
    }
    if (size != NULL) {
        *size = sizes[module];
    }
    return 1;
}

static void ignore_version(uint32_t version)
{
    (void)version;
}

static const void *get_export(uint32_t id)
{
    static const struct {
        size_t size;
        int (*get_table)(int, slot ***, unsigned *);
    } callbacks = {sizeof callbacks, get_table};
    static const struct {
        size_t size;
        uint32_t version;
        uint32_t reserved;
        void (*set_tool_version)(uint32_t);
    } version = {sizeof version, NVTX_VERSION, 0, ignore_version};
    return id == EXPORT_CALLBACKS ? (const void *)&callbacks
           : id == EXPORT_VERSION ? (const void *)&version
                                  : NULL;
}

static const char *tool_path(void)
{
    const char *path = secure_getenv("NVTX_INJECTION64_PATH");
    return path != NULL && path[0] != '\0' ? path : NULL;
}

/* The tool itself is loaded by the first range, as it may not be safe to run under the loader. */
__attribute__((constructor)) static void notice_tool(void)
{
    if (tool_path() != NULL) {
        tdi_observers |= TDI_BY_NVTX;
    }
}

static void attach(void)
{
    typedef int (*initialise_fn)(const void *(*)(uint32_t));
    const char *path = tool_path();
    void *tool = path != NULL ? dlopen(path, RTLD_LAZY) : NULL;
    const initialise_fn initialise =
        tool != NULL ? (initialise_fn)dlsym(tool, "InitializeInjectionNvtx2") : NULL;
    is_attached = initialise != NULL && initialise(get_export) != 0 &&
                  slots[MODULE_CORE][SLOT_PUSH] != NULL && slots[MODULE_CORE][SLOT_POP] != NULL;
    if (!is_attached) {
        tdi_observers &= ~TDI_BY_NVTX;
    }
}

static bool has_tool(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if ((tdi_observers & TDI_BY_NVTX) == 0) {
        return false;
    }
    pthread_once(&once, attach);
    return is_attached;
}

bool tdi_nvtx_push(const char *name, uint32_t color)
{
    if (!has_tool()) {
        return false;
    }
    const attributes range = {.version = NVTX_VERSION,
                              .size = sizeof range,
                              .color_type = color != 0 ? COLOR_ARGB : 0,
                              .color = color,
                              .message_type = MESSAGE_ASCII,
                              .message = name};
    ((int (*)(const attributes *))slots[MODULE_CORE][SLOT_PUSH])(&range);
    return true;
}

void tdi_nvtx_pop(void)
{
    if (has_tool()) {
        ((int (*)(void))slots[MODULE_CORE][SLOT_POP])();
    }
}
