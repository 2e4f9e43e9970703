# `make` builds the image that the plans flash. `make prebuilt` renews the two in `hilt demo`.
IMAGE = ../../build/example.elf
PREBUILT = prebuilt
SOURCES = main.c board.c board.h link.ld

# Debug info names the sources from the repository's root, so a build is the same in any checkout.
COMPILE = arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -Og -g -Wall -Wextra -ffreestanding -nostdlib \
	-ffile-prefix-map="$$PWD"=plans/firmware -Wl,--nmagic -T link.ld main.c board.c

# The build for RISC-V writes the same file.
$(IMAGE): FORCE
	mkdir -p $(@D)
	$(COMPILE) -o $@

prebuilt:
	$(COMPILE) -o "$(PREBUILT)/defective.elf"
	copy=$$(mktemp -d) && cp $(SOURCES) "$$copy" && \
	sed 's/"DIAG ENABLE"/"DIAG ON"/' main.c >"$$copy/main.c" && \
	(cd "$$copy" && $(COMPILE) -o fixed.elf) && mv "$$copy/fixed.elf" "$(PREBUILT)" && rm -r "$$copy"
	chmod -x "$(PREBUILT)"/*.elf

.PHONY: prebuilt FORCE
