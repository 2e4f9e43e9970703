/* A device that reports its state as JSON, one line for each command that it hears. */
#include "board.h"

enum state { READY, DEGRADED };

volatile enum state state = READY;
volatile uint32_t commands_handled;

static int equal(const char *a, const char *b) {
  while (*a && *a == *b) a++, b++;
  return *a == *b;
}

static void report(void) {
  if (state == DEGRADED) print_line("{\"state\":\"DEGRADED\",\"diagnostic\":\"E_SELF_TEST\"}");
  else print_line("{\"state\":\"READY\",\"diagnostic\":\"NONE\"}");
}

/* A command that is not understood changes nothing, and gets the state like any other. */
static void handle_command(const char *command) {
  commands_handled++;
  if (equal(command, "DIAG ENABLE")) state = DEGRADED;
  if (equal(command, "DIAG CLEAR")) state = READY;
  report();
}

int main(void) {
  char command[64];
  board_init();
  print_line("{\"event\":\"boot\",\"firmware\":\"hilt-example\"}");
  for (;;) {
    read_line(command, sizeof command);
    handle_command(command);
  }
}
