#include "board.h"

#define REG(address) (*(volatile uint32_t *)(address))
#define RCC_AHB1ENR REG(0x40023830)
#define RCC_APB1ENR REG(0x40023840)
#define GPIOA_MODER REG(0x40020000)
#define GPIOA_AFRL REG(0x40020020)
#define USART2_SR REG(0x40004400)
#define USART2_DR REG(0x40004404)
#define USART2_BRR REG(0x40004408)
#define USART2_CR1 REG(0x4000440C)
#define SYST_CSR REG(0xE000E010)
#define SYST_RVR REG(0xE000E014)
#define SYST_CVR REG(0xE000E018)
#define NVIC_ISER1 REG(0xE000E104)
#define NVIC_ICER1 REG(0xE000E184)

enum { CLOCK_HZ = 16000000, BAUD = 115200, TICK_HZ = 50, USART2_IRQ = 38 };
enum { AHB1_GPIOA = 1 << 0, APB1_USART2 = 1 << 17, NVIC_USART2 = 1 << (USART2_IRQ - 32) };
enum { SR_RXNE = 1 << 5, SR_TXE = 1 << 7 };
enum { CR1_RE = 1 << 2, CR1_TE = 1 << 3, CR1_RXNEIE = 1 << 5, CR1_UE = 1 << 13 };
enum { CSR_ENABLE = 1 << 0, CSR_TICKINT = 1 << 1, CSR_CORE_CLOCK = 1 << 2 };

volatile uint32_t ticks;

/* A ring whose indices wrap by themselves. */
static volatile char received[256];
static volatile uint8_t head, tail;

void board_init(void) {
  RCC_AHB1ENR |= AHB1_GPIOA;
  RCC_APB1ENR |= APB1_USART2;
  (void)RCC_APB1ENR; /* A peripheral ignores writes for a few cycles after its clock starts. */
  GPIOA_AFRL |= 0x77 << 8; /* PA2 and PA3 take alternate function 7. */
  GPIOA_MODER |= 0xA << 4;
  USART2_BRR = (CLOCK_HZ + BAUD / 2) / BAUD;
  USART2_CR1 = CR1_UE | CR1_TE | CR1_RE | CR1_RXNEIE;
  NVIC_ISER1 = NVIC_USART2;
  SYST_RVR = CLOCK_HZ / TICK_HZ - 1;
  SYST_CVR = 0;
  SYST_CSR = CSR_ENABLE | CSR_TICKINT | CSR_CORE_CLOCK;
}

static void print(const char *text) {
  for (; *text; text++) {
    while (!(USART2_SR & SR_TXE)) {}
    USART2_DR = (uint8_t)*text;
  }
}

void print_line(const char *text) {
  print(text);
  print("\r\n");
}

static void receive(void) {
  if ((uint8_t)(head + 1) == tail) NVIC_ICER1 = NVIC_USART2; /* Until read_char makes room. */
  else if (USART2_SR & SR_RXNE) received[head++] = (char)USART2_DR;
}

static char read_char(void) {
  while (head == tail) {
    /* Masked, so that a byte cannot come between the last look and the sleep. */
    __asm volatile("cpsid i");
    receive(); /* LabWired raises no receive interrupt: there, the next tick finds the byte. */
    if (head == tail) __asm volatile("wfi");
    __asm volatile("cpsie i");
  }
  char next = received[tail];
  tail++;
  NVIC_ISER1 = NVIC_USART2;
  return next;
}

void read_line(char *line, unsigned size) {
  unsigned length = 0;
  for (;;) {
    char next = read_char();
    if (next != '\r' && next != '\n') {
      if (length < size - 1) line[length++] = next;
    } else if (length) {
      line[length] = 0;
      return;
    }
  }
}

static void systick_handler(void) { ticks++; }

static void fault_handler(void) {
  for (;;) __asm volatile("wfi");
}

extern uint32_t data_image[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];
int main(void);

void reset_handler(void) {
  const uint32_t *from = data_image;
  for (uint32_t *to = data_start; to < data_end;) *to++ = *from++;
  for (uint32_t *to = bss_start; to < bss_end;) *to++ = 0;
  main();
}

__attribute__((section(".vectors"), used)) static void *const vectors[] = {
    [0] = stack_top,
    [1] = reset_handler,
    [2 ... 6] = fault_handler,
    [15] = systick_handler,
    [16 + USART2_IRQ] = receive,
};
