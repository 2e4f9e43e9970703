#include "console.h"
#include "ring.h"

enum { BYTES = 256 };

struct {
  volatile char id[16];
  uint32_t ups, downs;
  struct ring up, down;
} _SEGGER_RTT;

void console_open(void) {
  static char up[BYTES], down[BYTES];
  _SEGGER_RTT.ups = _SEGGER_RTT.downs = 1;
  _SEGGER_RTT.up.bytes = up, _SEGGER_RTT.down.bytes = down;
  _SEGGER_RTT.up.size = _SEGGER_RTT.down.size = BYTES;
  _SEGGER_RTT.up.flags = MODE_BLOCK;
  for (int i = 10; i--;) _SEGGER_RTT.id[i] = "SEGGER RTT"[i];
}

void console_put(const char *text) {
  for (struct ring *up = &_SEGGER_RTT.up; *text; text++) {
    uint32_t next = (up->written + 1) % BYTES;
    while (next == up->read) {}
    up->bytes[up->written] = *text;
    up->written = next;
  }
}

char console_get(void) {
  struct ring *down = &_SEGGER_RTT.down;
  while (down->read == down->written) __asm volatile("wfi");
  char c = down->bytes[down->read];
  down->read = (down->read + 1) % BYTES;
  return c;
}
