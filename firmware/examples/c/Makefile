# Builds each C example as $(OUT)/c-NAME.elf. The same compiler gives the same bytes from any checkout.
#
#   features/  print what the architecture and the boards do; QEMU prints the same
#   manual/    check values from Arm's manuals, where QEMU lacks a feature or differs
#   endings/   go wrong, one way each

OUT   ?= ../elf
BUILD ?= ../../../build/c
CROSS ?= arm-none-eabi-

sources := $(wildcard features/*.c manual/*.c endings/*.c)
runtime := $(sort $(wildcard runtime/*.c))
shared  := $(wildcard runtime/*.h runtime/*.ld) Makefile
vpath %.c features manual endings

# The FPU is off after reset, and GCC would otherwise use its registers to move 64-bit integers.
m4f := -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard
cpu.mps2-an386  := $(m4f) -mgeneral-regs-only
cpu.lm3s6965evb := -mcpu=cortex-m3

CFLAGS := -std=gnu2x -mthumb -Os -fno-strict-aliasing -g -gz -Wall -Wextra -Werror -Iruntime \
	-ffunction-sections -fdata-sections '-ffile-prefix-map=$(CURDIR)=firmware/examples/c'
LDFLAGS := -Lruntime -Wl,--gc-sections,--nmagic,--fatal-warnings,--no-warn-rwx-segments

.PHONY: all clean
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:

all: $(patsubst %.c,$(OUT)/c-%.elf,$(notdir $(sources)))

clean:
	rm -rf $(BUILD)

board = $(if $(filter lm3s%,$*),lm3s6965evb,mps2-an386)

$(OUT)/c-%.elf: %.c $(BUILD)/$$(board).a $(shared)
	@mkdir -p $(@D)
	$(CROSS)gcc $(cpu.$(board)) $(CFLAGS) -ffreestanding -nostdlib $(LDFLAGS) -T$(board).ld -o $@ $< $(BUILD)/$(board).a -lgcc
	@chmod -x $@

# An archive, so that a program gets the fault handlers of fault.c only if it asks about faults.
$(BUILD)/%.a: $(runtime) $(shared)
	@rm -f $@ && mkdir -p $(BUILD)/$*
	for c in $(runtime); do \
		$(CROSS)gcc $(cpu.$*) $(CFLAGS) -ffreestanding -c -o $(BUILD)/$*/$$(basename $$c .c).o $$c || exit; \
	done
	$(CROSS)ar rcsD $@ $(patsubst runtime/%.c,$(BUILD)/$*/%.o,$(runtime))

# This one starts as newlib does. The library's debug info names its build machine, so it is left out.
$(OUT)/c-newlib.elf: newlib.c $(shared)
	@mkdir -p $(@D)
	$(CROSS)gcc $(m4f) $(CFLAGS) --specs=rdimon.specs $(LDFLAGS) -Wl,--strip-debug,--section-start=.vectors=0,-u,vectors -o $@ $< -lm
	@chmod -x $@
