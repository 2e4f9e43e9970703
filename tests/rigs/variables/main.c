/* Variables of every kind, for a debugger to read. It replaces the main.c of ../firmware. */
#include <stdint.h>

enum mode { IDLE, RUNNING = 5, BROKEN = -2 };
typedef struct {
  enum mode mode;
  int16_t currents[2][3];
  struct { uint8_t ready : 1, level : 4; int16_t trim : 9; } flags;
  union { float gain; uint32_t gain_bits; };
  const char *name;
} motor_t;

volatile motor_t motor = {RUNNING, {{1, 2, 3}, {4, -5, 6}}, {1, 9, -100}, {0.1f}, "left"};
volatile int32_t temperature = -40;
volatile uint64_t serial = 0xFEDCBA9876543211;
volatile int64_t offset = -9007199254740993;
volatile double pi = 3.141592653589793;
volatile _Bool armed = 1;
volatile enum mode fallback = BROKEN;
volatile char label[8] = "pump";
volatile uint8_t table[300];
volatile uint32_t rounds;

__attribute__((noipa)) void filled(void) { rounds++; }

__attribute__((noipa)) void never_called(void) { rounds = 0; }

__attribute__((noipa)) void crash(void) { rounds = *(volatile uint32_t *)0x60000010; }

void systick_handler(void) {}

void usart2_handler(void) {}

int main(void) {
  static volatile uint16_t boots = 3;
  for (unsigned i = 0; i < sizeof table; i++) table[i] = i * 7 + boots;
  for (;;) {
    filled();
    temperature++; /* warmer */
#ifdef CRASH
    CRASH;
#endif
  }
}
