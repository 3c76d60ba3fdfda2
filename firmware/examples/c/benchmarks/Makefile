# Builds each benchmark as $(OUT)/c-NAME.elf for one CHIP, with its flash cache on.

OUT   ?= ../../../../build/benchmarks/$(CHIP)
CHIP  ?= mps2-an386
CROSS ?= arm-none-eabi-

flash.mps2-an386 := 0
flash.nrf52840   := 0
flash.stm32f429  := 0x08000000
cache.nrf52840   := -DFLASH_CONTROL=0x4001E540 -DFLASH_SETTING=1 -Dnrf52840
cache.stm32f429  := -DFLASH_CONTROL=0x40023C00 -DFLASH_SETTING=0x705 -Dstm32f429

runtime := ../runtime/startup.c ../runtime/console.c

CFLAGS := -std=gnu2x -mthumb -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard -O2 -g -Wall -Wextra -Werror \
	-fno-strict-aliasing -fno-math-errno -ffreestanding -I../runtime $(cache.$(CHIP))
LDFLAGS := -nostartfiles --specs=nano.specs -L../runtime \
	-Wl,--defsym=FLASH_ORIGIN=$(flash.$(CHIP)),--gc-sections,--nmagic,--no-warn-rwx-segments -Tchip.ld

# The device benchmarks need the peripherals of a real chip.
unfit.mps2-an386 := $(wildcard device-*.c)

all: $(patsubst %.c,$(OUT)/c-%.elf,$(filter-out $(unfit.$(CHIP)),$(wildcard *.c)))

$(OUT)/c-%.elf: %.c $(runtime) $(wildcard *.h *.ld) Makefile
	@mkdir -p $(@D)
	$(CROSS)gcc $(CFLAGS) $(LDFLAGS) -o $@ $< $(runtime)
