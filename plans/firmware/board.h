/* An STM32F4 on its 16 MHz reset clock, with a console on USART2 (115200 8N1, PA2 and PA3). */
#pragma once
#include <stdint.h>

void board_init(void);

/* Sends `text`, then CRLF. */
void print_line(const char *text);

/* Sleeps until a line that is not empty has come. What does not fit in `size` is dropped. */
void read_line(char *line, unsigned size);
