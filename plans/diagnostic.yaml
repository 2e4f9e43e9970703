# DIAG ON raises the self-test diagnostic. This plan is red until firmware/main.c is repaired.
name: diagnostic
steps:
  # The board stays halted until its port is open, so that the boot line is heard.
  - device: dut
    action: flash
    image_path: build/example.elf
    reset_after_flash: false

  - device: dut_uart
    action: uart_open
    clear_buffer: true

  - device: dut
    action: reset
    mode: run

  - device: dut_uart
    action: uart_read
    comparator:
      pattern: '"event":"boot"'
    timeout_s: 5

  - device: dut_uart
    action: uart_write
    text: "DIAG ON\n"

  - device: dut_uart
    action: uart_read
    comparator:
      equals: '{"state":"DEGRADED","diagnostic":"E_SELF_TEST"}'
    timeout_s: 2
