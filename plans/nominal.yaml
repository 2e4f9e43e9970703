# A board that has just booted is ready, with nothing to report.
name: nominal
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
    text: "STATUS\n"

  - device: dut_uart
    action: uart_read
    comparator:
      equals: '{"state":"READY","diagnostic":"NONE"}'
    timeout_s: 5
