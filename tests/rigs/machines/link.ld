/* For any machine: its addresses come by --defsym. */
ENTRY(start)
SECTIONS {
  .text flash_start : { KEEP(*(.vectors)) *(.text*) *(.rodata* .srodata*) . = ALIGN(4); }
  data_image = .;
  .data ram_start : AT(data_image) { data_start = .; *(.data* .sdata*) . = ALIGN(4); data_end = .; }
  .bss (NOLOAD) : { bss_start = .; *(.bss* .sbss*) . = ALIGN(4); bss_end = .; }
  stack_top = MAX(ram_start + 16K, ALIGN(bss_end, 16) + 8K);
  __freertos_irq_stack_top = stack_top;
}
