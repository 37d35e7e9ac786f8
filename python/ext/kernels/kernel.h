/* What the bindings of the kernel compiler and of launches share. */
#ifndef TDPY_KERNEL_H
#define TDPY_KERNEL_H

#include "binding.h"

#include "kernel/program.h"

/* builder.c */

bool tdpy_add_builder(PyObject *module);

/* program.c */

bool tdpy_add_programs(PyObject *module);

/* The capsule of a type, and an "O&" converter back. */
PyObject *tdpy_wrap_type(const tdi_type *type);
int tdpy_to_type(PyObject *capsule, void *type);

/* It takes the reference, even on failure. */
PyObject *tdpy_wrap_program(tdi_program *program);

/* An "O&" converter from a Program to a borrowed tdi_program *. */
int tdpy_to_program(PyObject *object, void *program);

/* operators/map.c */

extern PyMethodDef tdpy_map_functions[];

/* launch.c */

bool tdpy_add_launch(PyObject *module);

#endif
