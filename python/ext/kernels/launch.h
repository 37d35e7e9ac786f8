/* What the files behind treadle.launch share. */
#ifndef TDPY_LAUNCH_H
#define TDPY_LAUNCH_H

#include "kernel.h"

#include "launch/call.h"

#include <stdalign.h>

/* launcher.c */

/* A parameter, or a field within a struct parameter. Its objects are borrowed from the layout. */
typedef struct tdpy_entry {
    PyObject *name;  /* the field's */
    PyObject *label; /* "model.points" */
    PyObject *type;  /* the class of the value, or of the array's elements */
} tdpy_entry;

typedef struct tdpy_launcher {
    PyObject ob_base;
    tdi_launcher *launcher;
    PyObject *layout;
    tdpy_entry *entries; /* each struct's fields follow it */
    bool enables_backward;
    PyObject *on_load;       /* (ordinal, milliseconds) */
    uint64_t loaded_devices; /* for which that has been called */
} tdpy_launcher;

extern PyTypeObject *tdpy_launcher_type;

bool tdpy_add_launcher_type(PyObject *module);

/* At the launcher's first call on a device, compiles and reports the time that it took. */
bool tdpy_load_once(tdpy_launcher *self, const tdi_kernel_call *call, tdi_direction direction);

/* launch_arguments.c */

/* The arguments of a tdi_kernel_call. It points into itself, and holds references to its arrays. */
typedef struct tdpy_packed {
    const tdi_program *program;
    const tdpy_entry *entries;
    char *bytes;
    tdi_bound_array *arrays;
    bool is_taped; /* whether packing tells this thread's tape of the arrays */
    void *heap;
    alignas(8) char local[1024];
} tdpy_packed;

/* Starts with zeros, and None for every array. Unless it fails, the caller frees `out`. */
bool tdpy_packed_new(const tdpy_launcher *launcher, tdpy_packed *out);
void tdpy_packed_free(tdpy_packed *packed);

/* `lists` are two tuples, either of which may be NULL, that have an item for each parameter. */
bool tdpy_pack(tdpy_packed *packed, PyObject *const *lists);

/* Then takes the arrays in such lists as the gradients of those. None keeps an array's own. */
bool tdpy_pack_adjoints(tdpy_packed *packed, PyObject *const *lists);

/* geometry/object.c */

/* Tells the tape that is recording of the objects that the call may reach. */
bool tdpy_note_objects(const tdi_kernel_call *call);

/* launch_values.c */

/* Stores a scalar, vector, matrix, quaternion or transform, whose class is `type_object`. */
bool tdpy_pack_value(PyObject *value, const tdi_type *type, PyObject *type_object, char *out);

#endif
