/* Greets on two RTT channels, and answers each line on the channel that it came in on. */
#include "ring.h"

#ifndef VERSION
#define VERSION "1"
#endif

enum { CHANNELS = 2, UP_BYTES = 128, DOWN_BYTES = 16 };

volatile uint32_t ticks = 1; /* Initialised, so that placing .data moves the control block. */
struct {
  volatile char id[16];
  uint32_t ups, downs;
  struct ring up[CHANNELS], down[CHANNELS];
} _SEGGER_RTT;
static char up_bytes[CHANNELS][UP_BYTES], down_bytes[CHANNELS][DOWN_BYTES];

void systick_handler(void) { ticks++; }
void usart2_handler(void) {}

static void set_up(struct ring *ring, char *bytes, uint32_t size, uint32_t flags) {
  ring->bytes = bytes;
  ring->size = size;
  ring->flags = flags;
}

static void put(struct ring *ring, char c) {
  uint32_t next = (ring->written + 1) % ring->size;
  while (next == ring->read) {
    if (ring->flags == MODE_SKIP) return;
    __asm volatile("wfi");
  }
  ring->bytes[ring->written] = c;
  ring->written = next;
}

static void print(struct ring *ring, const char *text) {
  while (*text) put(ring, *text++);
}

/* Takes one byte of input. A "!" prints more than the buffer holds. */
static void serve(int channel) {
  static char in_line[CHANNELS];
  struct ring *up = &_SEGGER_RTT.up[channel], *down = &_SEGGER_RTT.down[channel];
  char c = down->bytes[down->read];
  down->read = (down->read + 1) % down->size;
  if (!in_line[channel]) print(up, "echo: ");
  in_line[channel] = c != '\n';
  for (int times = c == '!' ? 20 * UP_BYTES : 1; times; times--) put(up, c);
}

int main(void) {
  *(volatile uint32_t *)0xE000E014 = 168000 - 1; /* SysTick, every millisecond */
  *(volatile uint32_t *)0xE000E010 = 7;
#ifndef SILENT
  _SEGGER_RTT.ups = _SEGGER_RTT.downs = CHANNELS;
  for (int i = 0; i < CHANNELS; i++) {
    set_up(&_SEGGER_RTT.up[i], up_bytes[i], UP_BYTES, i == 0 ? MODE_BLOCK : MODE_SKIP);
    set_up(&_SEGGER_RTT.down[i], down_bytes[i], DOWN_BYTES, MODE_SKIP);
  }
  /* Last and backwards, so that the id appears only on a finished block. */
  for (int i = 10; i--;) _SEGGER_RTT.id[i] = "SEGGER RTT"[i];
  print(&_SEGGER_RTT.up[0], "rtt boot v" VERSION "\n");
  print(&_SEGGER_RTT.up[1], "second channel\n");
#endif
  for (;;) {
    for (int i = 0; i < CHANNELS; i++)
      while (_SEGGER_RTT.down[i].read != _SEGGER_RTT.down[i].written) serve(i);
    __asm volatile("wfi");
  }
}
