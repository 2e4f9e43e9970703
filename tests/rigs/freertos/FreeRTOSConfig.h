/* With BARE, the kernel keeps nothing for a debugger: no names of queues, and no fill in stacks. */
#pragma once

#ifdef __riscv
#define configCPU_CLOCK_HZ 10000000
#define configMTIME_BASE_ADDRESS 0x0200BFF8
#define configMTIMECMP_BASE_ADDRESS 0x02004000
#else
#define configCPU_CLOCK_HZ 168000000
#endif
#define configTICK_RATE_HZ 100
#define configTICK_TYPE_WIDTH_IN_BITS TICK_TYPE_WIDTH_32_BITS
#define configUSE_PREEMPTION 1
#define configUSE_IDLE_HOOK 1
#define configUSE_TICK_HOOK 0
#define configUSE_MUTEXES 1
#define configMAX_PRIORITIES 5
#define configMINIMAL_STACK_SIZE 128
#define configTOTAL_HEAP_SIZE 12288
#define configMAX_SYSCALL_INTERRUPT_PRIORITY (5 << 4)
#define configENABLE_MPU 0
#define INCLUDE_vTaskDelay 1
#define INCLUDE_vTaskSuspend 1
#ifdef ON_FAULT
#define INCLUDE_vTaskDelete 1
#endif

#ifdef BARE
#define configENABLE_BACKWARD_COMPATIBILITY 0
#else
#define configCHECK_FOR_STACK_OVERFLOW 2
#define configQUEUE_REGISTRY_SIZE 4
#define configRECORD_STACK_HIGH_ADDRESS 1
#define INCLUDE_uxTaskGetStackHighWaterMark 1
#endif

/* The two usual ways to define it, and each with a loop that blinks. */
#if defined ASSERT_BLINKS
void blink(void);
#define configASSERT(x) if (!(x)) { taskDISABLE_INTERRUPTS(); for (;;) blink(); }
#elif defined ASSERT_CALLS || defined ASSERT_WAITS
void vAssertCalled(const char *file, int line);
#define configASSERT(x) if (!(x)) vAssertCalled(__FILE__, __LINE__)
#else
#define configASSERT(x) if (!(x)) { taskDISABLE_INTERRUPTS(); for (;;) {} }
#endif

#define vPortSVCHandler SVC_Handler
#define xPortPendSVHandler PendSV_Handler
#define xPortSysTickHandler SysTick_Handler
