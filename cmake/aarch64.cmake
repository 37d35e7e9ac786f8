# A toolchain file for 64-bit Arm, with Debian's g++-aarch64-linux-gnu. Tests run under qemu-user.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

# The compilers that a test starts run outside the emulator, and must make Arm code too.
set(CMAKE_CROSSCOMPILING_EMULATOR env CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER}
                                  qemu-aarch64 -L /usr/aarch64-linux-gnu)
