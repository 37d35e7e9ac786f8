/* One lasting copy of each distinct string. */
#ifndef TDI_BASE_INTERN_H
#define TDI_BASE_INTERN_H

/* Equal strings give one address, which is valid as long as the process. NULL if memory ran out. */
const char *tdi_intern(const char *text);

#endif
