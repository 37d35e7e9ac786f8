/* The instructions of the IR. */
#ifndef TDI_KERNEL_IR_OPS_H
#define TDI_KERNEL_IR_OPS_H

enum {
    TDI_PURE = 1, /* equal operands give an equal value, and it may run where it was not asked */
    TDI_EVERYWHERE = 2, /* valid in every scope */
    TDI_EFFECT = 4,     /* it runs though its value is unused */
    TDI_SMOOTH = 8,     /* it passes a gradient to its float operands */
    TDI_ACCESS = 16, /* operands: an address, a value, the gradient's address; `integer` bytes on */
    TDI_CHECK = 32,  /* it may stop the thread with a fault */
    TDI_STRUCTURE = 64,
    TDI_FLOATS = 128, /* users may apply it to floats... */
    TDI_INTEGERS = 256,
    TDI_BOOLS = 512,
    TDI_TEST = 1024, /* its value is a bool */

    TDI_LEAF = TDI_PURE | TDI_EVERYWHERE,
    TDI_ARITHMETIC = TDI_PURE | TDI_SMOOTH | TDI_FLOATS | TDI_INTEGERS,
    TDI_MATH = TDI_PURE | TDI_SMOOTH | TDI_FLOATS,
    TDI_ROUNDING = TDI_PURE | TDI_FLOATS,
    TDI_LOGIC = TDI_PURE | TDI_INTEGERS | TDI_BOOLS,
    TDI_ORDER = TDI_LOGIC | TDI_FLOATS | TDI_TEST,
    TDI_WRITE = TDI_ACCESS | TDI_EFFECT,
};

/* X(op, name, operands, traits, pattern). In a pattern $0 to $2 are the operands, $i is `integer`,
 * $t the type, $f the suffix of a float32 function and $m the prefix of a libm one. */
/* clang-format off */
#define TDI_OPS(X)                                                                                 \
    X(NONE, "none", 0, 0, "")                                                                      \
    X(CONSTANT, "constant", 0, TDI_LEAF, "")                                                       \
    X(ARGUMENT, "argument", 0, TDI_LEAF, "*($t const *)(arguments + $i)")                          \
    X(ELEMENT, "element", 0, TDI_LEAF, "elements[$i]")                                             \
    X(TID, "tid", 0, TDI_LEAF, "tid[$i]")                                                             \
    X(EXTENT, "extent", 0, TDI_LEAF, "launch->extents[$i]")                                        \
    X(THREADS, "threads", 0, TDI_LEAF, "launch->threads")                                          \
    X(BLOCK_SIZE, "block_size", 0, TDI_LEAF, "TDK_BLOCK_SIZE")                                     \
    X(RUN_LENGTH, "run_length", 0, TDI_LEAF, "count")                                              \
                                                                                                   \
    X(NEG, "neg", 1, TDI_ARITHMETIC, "-$0")                                                        \
    X(ADD, "add", 2, TDI_ARITHMETIC, "$0 + $1")                                                    \
    X(SUB, "sub", 2, TDI_ARITHMETIC, "$0 - $1")                                                    \
    X(MUL, "mul", 2, TDI_ARITHMETIC, "$0 * $1")                                                    \
    X(DIV, "div", 2, TDI_ARITHMETIC, "$0 / $1")                                                    \
    X(MOD, "mod", 2, TDI_ARITHMETIC, "$mfmod$f($0, $1)")                                           \
    X(ABS, "abs", 1, TDI_ARITHMETIC, "$mfabs$f($0)")                                               \
    X(MIN, "min", 2, TDI_ARITHMETIC, "TDK_MIN($0, $1)")                                            \
    X(MAX, "max", 2, TDI_ARITHMETIC, "TDK_MAX($0, $1)")                                            \
    X(FMA, "fma", 3, TDI_PURE | TDI_SMOOTH, "TDK_FMA$f($0, $1, $2)")                               \
    /* An adjoint times a derivative: zero times anything is zero. */                              \
    X(SCALE, "scale", 2, TDI_PURE, "$0 == 0 ? 0 : $0 * $1")                                        \
                                                                                                   \
    X(SQRT, "sqrt", 1, TDI_MATH, "$msqrt$f($0)")                                                   \
    X(CBRT, "cbrt", 1, TDI_MATH, "$mcbrt$f($0)")                                                   \
    X(POW, "pow", 2, TDI_MATH, "$mpow$f($0, $1)")                                                  \
    X(EXP, "exp", 1, TDI_MATH, "$mexp$f($0)")                                                      \
    X(LOG, "log", 1, TDI_MATH, "$mlog$f($0)")                                                      \
    X(LOG2, "log2", 1, TDI_MATH, "$mlog2$f($0)")                                                   \
    X(LOG10, "log10", 1, TDI_MATH, "$mlog10$f($0)")                                                \
    X(SIN, "sin", 1, TDI_MATH, "$msin$f($0)")                                                      \
    X(COS, "cos", 1, TDI_MATH, "$mcos$f($0)")                                                      \
    X(TAN, "tan", 1, TDI_MATH, "$mtan$f($0)")                                                      \
    X(ASIN, "asin", 1, TDI_MATH, "$masin$f($0 < -1 ? -1 : $0 > 1 ? 1 : $0)")                       \
    X(ACOS, "acos", 1, TDI_MATH, "$macos$f($0 < -1 ? -1 : $0 > 1 ? 1 : $0)")                       \
    X(ATAN, "atan", 1, TDI_MATH, "$matan$f($0)")                                                   \
    X(ATAN2, "atan2", 2, TDI_MATH, "$matan2$f($0, $1)")                                            \
    X(SINH, "sinh", 1, TDI_MATH, "$msinh$f($0)")                                                   \
    X(COSH, "cosh", 1, TDI_MATH, "$mcosh$f($0)")                                                   \
    X(TANH, "tanh", 1, TDI_MATH, "$mtanh$f($0)")                                                   \
    X(ERF, "erf", 1, TDI_MATH, "$merf$f($0)")                                                      \
    X(ERFC, "erfc", 1, TDI_MATH, "$merfc$f($0)")                                                   \
    X(COPYSIGN, "copysign", 2, TDI_MATH, "$mcopysign$f($0, $1)")                                   \
    X(FLOOR, "floor", 1, TDI_ROUNDING, "$mfloor$f($0)")                                            \
    X(CEIL, "ceil", 1, TDI_ROUNDING, "$mceil$f($0)")                                               \
    X(TRUNC, "trunc", 1, TDI_ROUNDING, "$mtrunc$f($0)")                                            \
    X(ROUND, "round", 1, TDI_ROUNDING, "$mround$f($0)")                                            \
    X(RINT, "rint", 1, TDI_ROUNDING, "$mrint$f($0)")                                               \
                                                                                                   \
    X(NOT, "not", 1, TDI_LOGIC, "~$0")                                                             \
    X(AND, "and", 2, TDI_LOGIC, "$0 & $1")                                                         \
    X(OR, "or", 2, TDI_LOGIC, "$0 | $1")                                                           \
    X(XOR, "xor", 2, TDI_LOGIC, "$0 ^ $1")                                                         \
    X(SHL, "shl", 2, TDI_PURE | TDI_INTEGERS, "$0 << $1")                                          \
    X(SHR, "shr", 2, TDI_PURE | TDI_INTEGERS, "$0 >> $1")                                          \
    X(EQ, "eq", 2, TDI_ORDER, "$0 == $1")                                                          \
    X(LT, "lt", 2, TDI_ORDER, "$0 < $1")                                                           \
    X(LE, "le", 2, TDI_ORDER, "$0 <= $1")                                                          \
    /* It also joins the arms of an IF: a value of the arm not taken is some harmless number. */   \
    X(SELECT, "select", 3, TDI_PURE | TDI_SMOOTH, "$0 ? $1 : $2")                                  \
    X(CAST, "cast", 1, TDI_PURE | TDI_SMOOTH, "($t)$0")                                            \
    X(BITS, "bits", 1, TDI_PURE, "")                                                               \
                                                                                                   \
    /* An index and an extent give the index from the start. */                                    \
    X(INDEX, "index", 2, TDI_CHECK, "$0 < 0 ? $0 + $1 : $0")                                       \
    X(DIVISOR, "divisor", 1, TDI_CHECK, "$0")                                                      \
    X(ASSERT, "assert", 1, TDI_CHECK | TDI_EFFECT, "") /* `integer` is the kind of fault */        \
    X(ASSUME, "assume", 1, TDI_EFFECT, "")             /* declines the run unless it holds */      \
                                                                                                   \
    X(OBJECT, "object", 1, TDI_PURE, "tdk_find_object(launch, $0, $i)") /* its descriptor, or 0 */ \
    X(SCRATCH, "scratch", 0, TDI_EVERYWHERE, "") /* `integer` words, private to the thread */      \
    X(LIST, "list", 2, 0, "")                    /* an earlier LIST or none, and an argument */    \
    X(NATIVE, "native", 1, TDI_EFFECT, "")       /* calls `callee` with a LIST */                  \
                                                                                                   \
    X(STEP, "step", 3, TDI_PURE, "$0 + (long long)$1 * $2") /* an address, an index, a stride */   \
    X(LOAD, "load", 3, TDI_ACCESS, "")                                                             \
    X(STORE, "store", 3, TDI_WRITE, "")                                                            \
    X(ATOMIC_ADD, "atomic_add", 3, TDI_WRITE | TDI_FLOATS | TDI_INTEGERS, "")             \
    X(ATOMIC_MIN, "atomic_min", 3, TDI_WRITE | TDI_FLOATS | TDI_INTEGERS, "")             \
    X(ATOMIC_MAX, "atomic_max", 3, TDI_WRITE | TDI_FLOATS | TDI_INTEGERS, "")             \
    X(ATOMIC_AND, "atomic_and", 3, TDI_WRITE | TDI_INTEGERS, "")                          \
    X(ATOMIC_OR, "atomic_or", 3, TDI_WRITE | TDI_INTEGERS, "")                             \
    X(ATOMIC_XOR, "atomic_xor", 3, TDI_WRITE | TDI_INTEGERS, "")                          \
    X(ATOMIC_EXCH, "atomic_exch", 3, TDI_WRITE | TDI_FLOATS | TDI_INTEGERS, "")          \
    /* Its fourth operand is the value to compare with. */                                         \
    X(ATOMIC_CAS, "atomic_cas", 4, TDI_WRITE | TDI_FLOATS | TDI_INTEGERS, "")                      \
    X(PRINT_VALUE, "print_value", 1, TDI_EFFECT, "") /* an argument of the next PRINT */           \
    X(PRINT, "print", 0, TDI_EFFECT, "")                                                           \
                                                                                                   \
    /* Variables start at zero. tdi_simplify replaces them by SELECT and CARRY. */                 \
    X(VARIABLE, "variable", 0, TDI_EVERYWHERE, "")                                                 \
    X(GET, "get", 1, 0, "")                                                                        \
    X(SET, "set", 2, 0, "")                                                                        \
    X(IF, "if", 1, TDI_STRUCTURE, "") /* always followed by an ELSE and an END */                  \
    X(ELSE, "else", 0, TDI_STRUCTURE, "")                                                          \
    /* Its value counts from 0 while below operand 0 and while operand 1 holds; each may be none. */\
    X(LOOP, "loop", 2, TDI_STRUCTURE, "")                                                          \
    /* Directly after a LOOP: operand 0, then operand 1 of the latest finished iteration. It is    \
     * the only value of a loop that can be used after the END. */                                 \
    X(CARRY, "carry", 2, TDI_SMOOTH, "")                                                           \
    X(END, "end", 0, TDI_STRUCTURE, "")                                                            \
                                                                                                   \
    X(PASSIVE, "stop_gradient", 1, TDI_PURE | TDI_FLOATS | TDI_INTEGERS, "$0")                     \
    /* Operand 0, which gets the gradient. The backward form takes the value from operand 1. */    \
    X(STAND_IN, "stand_in", 2, TDI_PURE | TDI_SMOOTH, "")                                          \
    /* Conditions of an IF that only the backward form runs: as it recomputes, or as it reverses. */\
    X(REPLAYING, "replaying", 0, TDI_LEAF, "")                                                     \
    X(REVERSING, "reversing", 0, TDI_LEAF, "")                                                     \
    X(CUSTOM, "custom", 1, 0, "") /* a result whose gradient the user's code passes on */          \
    X(ADJOINT, "adjoint", 1, 0, "")                                                                \
    X(ADD_ADJOINT, "add_adjoint", 2, TDI_EFFECT, "")                                               \
                                                                                                   \
    X(MISSING, "missing", 0, TDI_LEAF, "") /* what instruction `integer` gave, and nothing kept */  \
    X(SLOTS, "slots", 0, TDI_EVERYWHERE, "") /* `integer` values, private to the thread */         \
    X(RESTORE, "restore", 2, 0, "$0[$1]")                                                          \
    X(SAVE, "save", 3, 0, "")                                                           \
    X(GAP, "gap", 2, 0, "tdk_gap($0, $1)")                                                         \
    X(LOG_WORDS, "log_words", 0, TDI_LEAF, "(tdk_address)launch->log")                                  \
    X(CHUNKS, "chunks", 0, TDI_LEAF, "(tdk_address)launch->chunks")                                     \
    X(LOG_IS_WHOLE, "log_is_whole", 0, 0, "*launch->chunks <= launch->spare_chunks")               \
    X(CLAIM, "claim", 1, 0, "tdk_claim(launch, $0)")                                               \
    X(FOLLOW, "follow", 1, 0, "tdk_follow(launch, $0)")
/* clang-format on */

#define TDI_OP_ENUMERATOR(op, name, operands, traits, pattern) TDI_OP_##op,
typedef enum tdi_opcode {
    TDI_OPS(TDI_OP_ENUMERATOR) TDI_OP_COUNT
} tdi_opcode;

typedef struct tdi_opcode_facts {
    const char *name;
    int operands;
    int traits;
    const char *pattern;
} tdi_opcode_facts;

extern const tdi_opcode_facts tdi_opcodes[TDI_OP_COUNT];

#endif
