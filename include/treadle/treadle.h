/* Treadle's whole C interface. */
#ifndef TREADLE_TREADLE_H
#define TREADLE_TREADLE_H

#include "treadle/array.h"
#include "treadle/base.h"
#include "treadle/device.h"
#include "treadle/exported.h"
#include "treadle/graph.h"
#include "treadle/image.h"
#include "treadle/module.h"

#endif
