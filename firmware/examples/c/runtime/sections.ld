ENTRY(Reset_Handler)
EXTERN(vectors)

SECTIONS
{
  .vectors : { KEEP(*(.vectors)) } > FLASH
  .text    : { *(.text .text.*) } > FLASH
  .rodata  : { *(.rodata .rodata.*) . = ALIGN(4); } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH

  .data : ALIGN(4)
  {
    _sdata = .;
    *(.data .data.* .ramfunc)
    . = ALIGN(4);
    _edata = .;
  } > RAM AT > FLASH
  _sidata = LOADADDR(.data);

  .bss (NOLOAD) : ALIGN(4)
  {
    _sbss = .;
    *(.bss .bss.* COMMON)
    . = ALIGN(4);
    _ebss = .;
  } > RAM AT > RAM

  /* Neither loaded nor cleared, so it survives a system reset. */
  .noinit (NOLOAD) : { *(.noinit) } > RAM

  _stack_start = ORIGIN(RAM) + LENGTH(RAM);
}
