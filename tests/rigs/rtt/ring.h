/* One buffer of an RTT control block. The rig in ../faults is built with this file too. */
#include <stdint.h>

enum { MODE_SKIP = 0, MODE_BLOCK = 2 };

struct ring {
  const char *name;
  volatile char *bytes;
  uint32_t size;
  volatile uint32_t written, read;
  uint32_t flags;
};
